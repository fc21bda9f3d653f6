import type { Subject } from "./kinds.ts";
import type { CachedReader } from "./reader.ts";
import type { Step } from "./steps.ts";

/** How to drop an object while its service stays. */
export interface Abandoning {
  /** The next step. Done once none of the operator's finalizers, nor ours, holds the object. */
  abandon(resource: Subject, reader: CachedReader): Step | Promise<Step>;
  /**
   * The next step of stopping the controller's work on it. Every object of a command gets its record and these
   * writes before any is waited for or dropped, and a Secret is kept only once this is done.
   */
  pause?(resource: Subject, reader: CachedReader): Step;
  /** What would be deleted with the object, and so is abandoned with it. `abandon` must wait for these to go. */
  abandonedWith?(resource: Subject, reader: CachedReader): Promise<Subject[]>;
  /** What an admin should know before abandoning this object: sentences in lower case, which name it. */
  cautions?(resource: Subject, reader: CachedReader): Promise<string[]>;
}
