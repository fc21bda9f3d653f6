export const pausedKey = "crossplane.io/paused";
export const externalNameKey = "crossplane.io/external-name";
/** Followed by `-pending`, `-succeeded` or `-failed`. */
export const createKey = "crossplane.io/external-create";
export const reconcileKey = "crossplane.io/reconcile-requested-at";
export const inUseLabel = "crossplane.io/in-use";
export const deletionAttemptKey = "usage.crossplane.io/deletion-attempt-with-policy";
/** When an abandon paused the object. */
export const abandoningKey = "kubectl-svcat/abandoning";
