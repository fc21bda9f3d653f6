import type { Api } from "../../api/client.ts";
import type { Kind } from "../../api/kinds.ts";
import type { Json } from "../../http.ts";
import type { Reviewer } from "../../webhook/server.ts";

export interface WebhookRule {
  step: "mutate" | "validate";
  kind: Kind;
  /** CREATE and UPDATE unless given. */
  operations?: string[];
}

/** One that kubebuilder did not generate. */
export interface CustomWebhook {
  step: "mutate" | "validate";
  name: string;
  path: string;
  rule: Json;
  objectSelector: Json;
}

/** Where the real program must listen, and find its certificate (`tls.crt` and `tls.key`). */
export interface Listening {
  webhookPort: number;
  probeAddress: string;
  certDirectory: string;
}

/** One run of an operator, real or stand-in: its controllers and its webhooks. */
export interface OperatorProcess {
  readonly reviewer: Reviewer;
  /** What has crashed it, or would have crashed the real one. */
  readonly crashes: string[];
  start(): Promise<unknown>;
  /** Makes no more passes until `resume`. Its webhooks still answer. */
  pause(): Promise<void>;
  resume(): void;
  stop(): Promise<void>;
}

/** How to run one operator, on either target. */
export interface OperatorDefinition {
  /** As in `--operator`. The variable SVCAT_<NAME>_OPERATOR names its binary. */
  name: string;
  webhooks: (WebhookRule | CustomWebhook)[];
  /** For a program whose webhook port has no flag. */
  fixedWebhookPort?: number;
  /** It also gets KUBECONFIG, and a TMPDIR in which controller-runtime finds the certificate by default. */
  command(listening: Listening): { args: string[]; env?: NodeJS.ProcessEnv };
  /** Called at every start, so that a restart forgets what was in memory. */
  standIn(api: Api): OperatorProcess;
}

export const variableOf = (name: string): string => `SVCAT_${name.toUpperCase()}_OPERATOR`;

/** The real operator's binary, if the tests are to run on it. */
export const binaryOf = (name: string): string | undefined => process.env[variableOf(name)] || undefined;
