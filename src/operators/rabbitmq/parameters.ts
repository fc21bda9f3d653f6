// A queue or vhost has no `spec.parameters`: `-p` sets these fields of the spec itself.

import { type JsonObject, objectAt } from "../../base/values.ts";
import type { ServiceKind } from "../interface/kinds.ts";
import { queueKind } from "./kinds.ts";

export const queueTypes = ["classic", "quorum", "stream"];
/** A vhost has nothing to choose, but a class needs a plan. */
export const vhostPlan = "standard";

const text = { type: "string" };
const flag = { type: "boolean" };
const integer = { type: "integer" };

/** Listed so that they reach the broker as numbers; it rejects them as text. */
const numericArguments = [
  "x-consumer-timeout",
  "x-delivery-limit",
  "x-expires",
  "x-initial-cluster-size",
  "x-max-length",
  "x-max-length-bytes",
  "x-max-priority",
  "x-message-ttl",
  "x-quorum-initial-group-size",
  "x-stream-max-segment-size-bytes",
];

export interface Settings {
  /** The operator's webhook rejects any change to these. */
  fixed: JsonObject;
  changeable: JsonObject;
}

const queueSettings: Settings = {
  fixed: {
    name: text,
    durable: flag,
    autoDelete: flag,
    arguments: {
      type: "object",
      properties: {
        ...Object.fromEntries(numericArguments.map((name) => [name, integer])),
        "x-single-active-consumer": flag,
      },
    },
  },
  changeable: { deleteIfEmpty: flag, deleteIfUnused: flag },
};

const vhostSettings: Settings = {
  fixed: { name: text },
  changeable: {
    defaultQueueType: { ...text, enum: queueTypes },
    tags: { type: "array", items: text },
    tracing: flag,
    limits: {
      type: "object",
      additionalProperties: false,
      properties: { connections: integer, queues: integer },
    },
  },
};

export function settingsOf(kind: ServiceKind): Settings {
  return kind === queueKind ? queueSettings : vhostSettings;
}

export function rulesFor(kind: ServiceKind): { schema: JsonObject; owner: string } {
  const { fixed, changeable } = settingsOf(kind);
  const schema = { type: "object", additionalProperties: false, properties: { ...fixed, ...changeable } };
  return { schema, owner: `a ${kind.noun}` };
}

/** Why a queue with this spec is never declared. The webhook lets it in, and panics at the operator's first write. */
export function nestedArguments(spec: JsonObject | undefined): string | undefined {
  const [name] =
    Object.entries(objectAt(spec, "arguments") ?? {}).find(([, value]) => value instanceof Object) ?? [];
  return name === undefined
    ? undefined
    : `the argument ${name} is a list or a map, on which the operator's webhook fails, so the queue is never declared`;
}
