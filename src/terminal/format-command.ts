import type { CommandLine } from "../base/advice.ts";
import { withoutCredentials } from "../base/url.ts";
import type { ConnectionFlags } from "../k8s/cluster.ts";
import { quoteForShell } from "../render/escape.ts";

export type ProgramName = "svcat" | "kubectl svcat";

export interface GlobalFlags extends ConnectionFlags {
  operator?: string;
  ledgerNamespace?: string;
}

type Flag = [name: string, value: string | boolean | undefined];

/** A command that, pasted, reaches the same cluster and namespace as this run. Tokens and passwords are never part of it. */
export function formatCommand({ program, args }: CommandLine, name: ProgramName, flags: GlobalFlags): string {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const own = args.slice(0, end);
  const carried = [
    ...(program === "svcat" ? namespaceFlag(own, flags) : []),
    ...(program === "cf" ? [] : connectionFlags(flags)),
    ...(program === "svcat" ? pluginFlags(flags) : []),
  ]
    .filter(([flag]) => !own.some((word) => word === flag || word.startsWith(`${flag}=`)))
    .flatMap(([flag, value]) => (!value ? [] : value === true ? [flag] : [flag, value]));
  const words = [...own, ...carried, ...args.slice(end)].map(quoteForShell);
  return [program === "svcat" ? name : program, ...words].join(" ");
}

/** Unless the command says where it acts, or acts nowhere. */
function namespaceFlag(words: string[], { namespace }: GlobalFlags): Flag[] {
  const isClusterWide = words.some((word, index) => word === "--scope" && words[index + 1] === "cluster");
  const isPlaced = words[0] === "manifests" || words.includes("-A") || words.includes("--help");
  return isClusterWide || isPlaced ? [] : [["-n", namespace]];
}

function connectionFlags(flags: GlobalFlags): Flag[] {
  return [
    ["--kubeconfig", flags.kubeconfig],
    ["--context", flags.context],
    ["--cluster", flags.cluster],
    ["--user", flags.user],
    ["--server", flags.server && withoutCredentials(flags.server)],
    ["--tls-server-name", flags.tlsServerName],
    ["--certificate-authority", flags.certificateAuthority],
    ["--insecure-skip-tls-verify", flags.insecureSkipTlsVerify],
    ["--client-certificate", flags.clientCertificate],
    ["--client-key", flags.clientKey],
    ["--as", flags.as],
    ["--as-uid", flags.asUid],
    ...(flags.asGroup ?? []).map((group): Flag => ["--as-group", group]),
  ];
}

function pluginFlags(flags: GlobalFlags): Flag[] {
  return [
    ["--operator", flags.operator],
    ["--ledger-namespace", flags.ledgerNamespace],
  ];
}
