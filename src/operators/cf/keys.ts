// The annotations, labels and finalizer that steer the operator, and our own.

/** Ours, for the moment of an abandon: the operator deletes nothing while any other finalizer is present. */
export const abandoningFinalizer = "kubectl-svcat/abandoning";

/** Ours too: the time of the operator's last pass when `retry` asked for another. */
export const retriedAfterKey = "kubectl-svcat/retried-after";

/** Ours, until an adoption is finished: the GUID that it is about. */
export const adoptingKey = "kubectl-svcat/adopting";

/** Ours, on a binding while its instance is adopted: it stands in for `rotate-on-instance-change`. */
export const rotationPausedKey = "kubectl-svcat/rotation-paused";

/** Ours, after a rotation: `GUID:NAME` of the new key, since `spec.name` cannot change. */
export const keyNameKey = "kubectl-svcat/key-name";

const prefix = "service-operator.cf.cs.sap.com";

export const annotations = {
  adopt: `${prefix}/adopt-cf-resources`,
  recreate: `${prefix}/recreate-on-creation-failure`,
  maxRetries: `${prefix}/max-retries`,
  /** Despite its name, how often a running operation is polled. */
  reconcileInterval: `${prefix}/timeout-on-reconcile`,
  intervalAfterLimit: `${prefix}/polling-interval-fail`,
  rotateOnInstance: `${prefix}/rotate-on-instance-change`,
  rotateOnParameters: `${prefix}/rotate-on-parameter-change`,
} as const;

/** On a resource in Cloud Foundry: the UID of its object. The operator finds it by nothing else. */
export const ownerLabel = `${prefix}/owner`;
/** The operator keeps these two annotations on it too, and crashes if either is missing. */
export const generationKey = `${prefix}/generation`;
export const hashKey = `${prefix}/parameter-hash`;
/** On a generated Secret: the name of its binding. */
export const bindingLabel = `${prefix}/service-binding`;
