import { defineKind } from "../../api/kinds.ts";
import { type CrdSet, openObject } from "../../cluster/crds.ts";

const tags = { type: "object", additionalProperties: { type: "string" } };

export const SQS_QUEUE = {
  ...defineKind("sqs.services.k8s.aws/v1alpha1", "Queue", true),
  spec: openObject({ queueName: { type: "string" }, tags }, ["queueName"]),
};

export const ACK_FINALIZER = "finalizers.sqs.services.k8s.aws/Queue";

export const ACK_CRDS: CrdSet = { folder: "ack-sqs", kinds: [SQS_QUEUE] };
