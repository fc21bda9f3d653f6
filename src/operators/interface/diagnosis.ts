import type { Advice } from "../../base/advice.ts";
import type { Subject } from "./kinds.ts";
import type { Identity } from "./ledger.ts";
import type { CachedReader } from "./reader.ts";

/** What `doctor` can say beyond the status. */
export interface Diagnosing {
  /** Undefined when the operator knows of nothing wrong. Foreign finalizers and age are judged by the engine. */
  diagnose?(resource: Subject, reader: CachedReader): Promise<Cause | undefined>;
  audit?(reader: CachedReader, namespace: string | undefined): Promise<AuditFinding[]>;
}

export interface Cause {
  /** Stable, for scripts: `broker-unreachable`. */
  code: string;
  /** A sentence fragment in lower case, without the object's own name, so that like causes group. */
  summary: string;
  /** The broker's or the operator's own message. */
  words?: string;
  /** The broker whose answer `words` may hold. */
  speaker?: string;
  /** Gentlest first. The last resort, abandoning what is stuck, is added by the engine. */
  advice: Advice[];
  /** It is likely to end by itself; it becomes a problem only with age. */
  transient?: boolean;
  /** What it waits for. Diagnosis follows these to the root. */
  blockedBy?: Subject[];
  /** What many objects may suffer from at once, such as `broker acme`. They make one finding. */
  culprit?: string;
  /** The instance whose service is deleted if the advice is followed. */
  destroys?: Subject;
  /** What the last resort names, where the object cannot be abandoned alone. */
  abandonedThrough?: Subject;
  /** Better advice, from what the ledger has recorded of any service. */
  recall?(recorded: Identity[]): Advice[] | undefined;
}

/** Trouble that belongs to no instance or binding, such as two default plans. */
export interface AuditFinding {
  subject: string;
  cause: Cause;
}
