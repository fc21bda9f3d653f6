import { type Explanation, Failure, TimedOut } from "../base/errors.ts";
import type { Kind } from "./objects.ts";

/** What a refusal means to a caller. It is decided once, here in `k8s`, so that nobody else reads messages. */
export type StatusReason =
  | "unauthorized"
  | "forbidden"
  | "namespace-terminating"
  | "namespace-missing"
  | "not-found"
  | "already-exists"
  /** A 409, a failed precondition, or a failed `test` of a JSON Patch: read again and decide again. */
  | "conflict"
  | "invalid"
  /** An admission webhook or policy said no. */
  | "denied"
  /** An admission webhook could not be reached. */
  | "webhook-down"
  | "expired"
  | "throttled"
  | "server-error"
  | "other";

export interface Answer {
  status: number;
  reason: StatusReason;
  /** The admission webhook that denied the request or could not be reached. */
  webhook?: string;
}

/** The API server answered, and the answer was no. */
export class StatusError extends Failure {
  readonly status: number;
  readonly reason: StatusReason;
  readonly webhook: string | undefined;

  constructor(message: string, answer: Answer, explanation?: Explanation) {
    super(message, explanation);
    this.status = answer.status;
    this.reason = answer.reason;
    this.webhook = answer.webhook;
  }
}

/** The cluster does not serve this kind at all. */
export class NotInstalled extends Failure {
  constructor(kind: Kind, explanation?: Explanation) {
    super(`this cluster has no ${kind.kind} resource in ${kind.group}/${kind.version}`, explanation);
  }
}

/** No complete answer came. */
export class ConnectionError extends Failure {
  constructor(
    message: string,
    /** False when nothing was sent, so a write cannot have landed. */
    readonly sent: boolean,
    explanation?: Explanation,
  ) {
    super(message, explanation);
  }
}

export function isStatusError(error: unknown, ...reasons: StatusReason[]): error is StatusError {
  return error instanceof StatusError && reasons.includes(error.reason);
}

export function ignoreNotFound(error: unknown): undefined {
  if (!isStatusError(error, "not-found")) throw error;
}

/** A write that ended this way may have landed all the same: read before trying again. */
export function mayHaveLanded(error: unknown): boolean {
  if (error instanceof TimedOut) return mayHaveLanded(error.cause);
  return (error instanceof ConnectionError && error.sent) || isStatusError(error, "server-error");
}

/** What the read gives, or `otherwise` when the user may not make it. */
export async function unlessForbidden<T, const U>(read: Promise<T>, otherwise: U): Promise<T | U> {
  try {
    return await read;
  } catch (error) {
    if (isStatusError(error, "forbidden")) return otherwise;
    throw error;
  }
}
