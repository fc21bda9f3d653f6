/**
 * How the latest request stands; on a terminating object, that is the deletion. `retrying` means that it went
 * wrong and the operator tries again by itself, `failed` that the operator has stopped.
 */
export type Phase = "ready" | "working" | "retrying" | "failed";

export interface Status {
  phase: Phase;
  /** One word for the STATUS column: "Ready", or the operator's reason. */
  reason: string;
  message?: string;
  since?: number;
  /** The operator has written nothing about the latest request, so it may not be running. */
  unseen?: boolean;
}
