import type { Advice } from "../../base/advice.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import type { HolderIndex } from "../holders.ts";

/** One thing that a command is about to do. */
export interface Change {
  /** `resume-deletion` starts again what the operator gave up on. `replace` deletes an object and creates it anew. */
  action: "delete" | "abandon" | "resume-deletion" | "replace" | "retain" | "stop-retaining" | "update";
  resource: Resource;
  /** The instance for whose sake this binding goes. If one of them is refused, all are. */
  partOf?: Resource;
  /** With `abandon`: its Secret stays. */
  keepsSecret?: boolean;
  /** With `replace`: it has credentials that work. */
  isInUse?: boolean;
}

export interface Consequence {
  /** One sentence, in lower case and with no full stop, that is true in a dry run too. */
  message: string;
  /** `note`: just what the command line asks for. `warn`: more than that. `ask`: so much more that a person must agree. */
  level: "note" | "warn" | "ask";
  /** Whose service or credentials are deleted now, which need not be the object that is changed. */
  deletes?: Resource;
  details?: string[];
  advice?: Advice[];
}

/** What a rule may know beside its own change. */
export interface Batch {
  reader: CachedReader;
  holders: HolderIndex;
  /** What the same command does to the object of this UID. */
  actionOn(uid: string | undefined): Change["action"] | undefined;
}
