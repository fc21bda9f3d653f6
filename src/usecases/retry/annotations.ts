import { svcat } from "../../base/advice.ts";
import { formatDuration, parseDuration } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, textAt, timeAt, tryParseJson } from "../../base/values.ts";
import { annotationOf } from "../../k8s/objects.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";

export const policyKey = "kubectl-svcat/retry-policy";
export const stateKey = "kubectl-svcat/retry-state";

/** Our attempts since the object's last success. Times are milliseconds since the epoch. */
export interface RetryState {
  attempts: number;
  last: number;
  next: number;
}

export class DamagedAnnotation extends Failure {
  readonly problem: string;

  constructor(resource: Resource, key: string, fault: string) {
    super(`the annotation ${key} of ${labelFor(resource)} is damaged: ${fault}`, {
      advice: [{ say: "Remove it:", run: svcat("unset", "retry-policy", ...argumentsFor(resource)) }],
    });
    this.problem = `${key} is damaged: ${fault}`;
  }
}

function isCount(value: Json | undefined): value is number {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
}

function storedObject(resource: Resource, key: string): JsonObject | undefined {
  const text = annotationOf(resource.object, key);
  if (text === undefined) return undefined;
  const stored = tryParseJson(text);
  if (isObject(stored)) return stored;
  throw new DamagedAnnotation(resource, key, "it is not a JSON object");
}

export function readPolicy(resource: Resource): RetryPolicy | undefined {
  const stored = storedObject(resource, policyKey);
  if (stored === undefined) return undefined;
  const damaged = (fault: string): Failure => new DamagedAnnotation(resource, policyKey, fault);
  const policy: RetryPolicy = {};
  for (const [key, value] of Object.entries(stored)) {
    if (key === "maxRetries") {
      if (!isCount(value)) throw damaged("maxRetries is not a whole number");
      policy[key] = value;
    } else if (key === "backoff" || key === "maxBackoff") {
      const delay = typeof value === "string" ? parseDuration(value) : undefined;
      if (delay === undefined || delay < 1) throw damaged(`${key} is not a duration such as "10s"`);
      policy[key] = delay;
    } else if (key === "recreate") {
      if (typeof value !== "boolean") throw damaged("recreate is neither true nor false");
      policy[key] = value;
    } else {
      // Passing over a misspelt limit would mean retrying for ever.
      throw damaged(`${JSON.stringify(key.slice(0, 40))} is not a setting`);
    }
  }
  return policy;
}

export function policyText({ maxRetries, backoff, maxBackoff, recreate }: RetryPolicy): string {
  return JSON.stringify({
    maxRetries,
    backoff: backoff && formatDuration(backoff),
    maxBackoff: maxBackoff && formatDuration(maxBackoff),
    recreate: recreate || undefined,
  });
}

function lastSuccessOf(resource: Resource): string {
  const { retrying } = resource.operator;
  return isUnsupported(retrying) ? "" : (retrying.lastSuccess?.(resource) ?? "");
}

/** Undefined when no attempt was made since the last success, whether or not we were there to see it. */
export function readState(resource: Resource): RetryState | undefined {
  const stored = storedObject(resource, stateKey);
  if (stored === undefined) return undefined;
  const { attempts } = stored;
  const last = timeAt(stored, "last");
  const next = timeAt(stored, "next");
  if (!isCount(attempts) || last === undefined || next === undefined) {
    throw new DamagedAnnotation(resource, stateKey, "it needs a count and two times");
  }
  return (textAt(stored, "after") ?? "") === lastSuccessOf(resource) ? { attempts, last, next } : undefined;
}

export function stateText(resource: Resource, { attempts, last, next }: RetryState): string {
  return JSON.stringify({
    attempts,
    last: new Date(last).toISOString(),
    next: new Date(next).toISOString(),
    after: lastSuccessOf(resource) || undefined,
  });
}

export function isSpent(policy: RetryPolicy, state: RetryState | undefined): boolean {
  return (state?.attempts ?? 0) >= (policy.maxRetries ?? Number.POSITIVE_INFINITY);
}
