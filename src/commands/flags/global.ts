import { Option } from "commander";
import { checkNamespaceName } from "../../k8s/names.ts";
import { operators } from "../../operators/registry.ts";
import { booleanOption, choiceOption, countOption, readDuration, repeatedOption } from "./common.ts";

export const globalOptions = (): Option[] => [
  namespaceOption("-n, --namespace <name>", "The namespace to work in"),
  new Option("--context <name>", "The kubeconfig context to use"),
  new Option("--kubeconfig <file>", "The kubeconfig file to use"),
  choiceOption("--operator <name>", "Work only with this operator's objects, or with those of all", [
    ...operators.map(({ id }) => id),
    "all",
  ]),
  namespaceOption("--ledger-namespace <name>", "Where the records of what was let go are kept"),
  new Option("--cluster <name>", "The kubeconfig cluster to use"),
  new Option("--user <name>", "The kubeconfig user to use"),
  new Option("--server <url>", "The address of the API server"),
  new Option("--tls-server-name <name>", "The name to expect in the server's certificate"),
  new Option("--certificate-authority <file>", "The certificate authority to trust"),
  booleanOption("--insecure-skip-tls-verify", "Do not check the server's certificate"),
  new Option("--client-certificate <file>", "A client certificate for TLS"),
  new Option("--client-key <file>", "The key of the client certificate"),
  new Option("--token <token>", "A bearer token for the API server"),
  new Option("--username <name>", "A user name for basic authentication"),
  new Option("--password <password>", "A password for basic authentication"),
  new Option("--as <user>", "A user or service account to impersonate"),
  repeatedOption("--as-group <group>", "A group to impersonate; may be repeated"),
  new Option("--as-uid <uid>", "A UID to impersonate"),
  requestTimeoutOption(),
  booleanOption("--disable-compression", "Do not ask the server to compress its answers"),
  countOption("-v, --v <level>", "How much to log; 6 and up logs each request"),
  booleanOption("--logtostderr", "Ignored: logs always go to stderr").hideHelp(),
  new Option("--cache-dir <directory>", "Ignored: nothing is cached on disk").hideHelp(),
];

/** As in kubectl, an empty namespace is the same as none. */
function namespaceOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((name) => {
    if (name !== "") checkNamespaceName(name);
    return name;
  });
}

/** As in kubectl, a bare number counts seconds. */
function requestTimeoutOption(): Option {
  const option = new Option("--request-timeout <duration>", "How long one request may take; 0 for no limit");
  return option.argParser((text) => readDuration(option, /^\d+$/.test(text) ? `${text}s` : text));
}
