import type { Advice } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";

/** Stands in place of a capability that an operator lacks, and says why. */
export interface Unsupported {
  unsupported: string;
  advice?: Advice[];
  /** What to do instead with one object, given the words that name it. Used in place of `advice`. */
  adviceFor?(object: string[]): Advice[];
}

export function isUnsupported(capability: object): capability is Unsupported {
  return "unsupported" in capability;
}

/** The capability, or the operator's own refusal. */
export function supported<T extends object>(capability: T | Unsupported, object?: string[]): T {
  if (!isUnsupported(capability)) return capability;
  const advice = (object && capability.adviceFor?.(object)) ?? capability.advice;
  throw new Failure(capability.unsupported, { advice });
}
