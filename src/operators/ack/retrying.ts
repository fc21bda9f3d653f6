// Only a change of the spec starts a pass. ACK puts a tag with the namespace on every resource anyway, so adding
// that tag to the spec, or taking it out again, changes nothing in AWS.

import { second } from "../../base/duration.ts";
import { isObject, type Json, objectAt, objectsAt, textAt, valueAt } from "../../base/values.ts";
import { isTerminating, type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import { type PatchOperation, pointer, setAnnotations } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import type { RetryContext, RetryDecision, Retrying } from "../interface/retry.ts";
import { controllerName, controllersOf, onController, stoppedController } from "./controller.ts";
import { readoptAdvice } from "./retention.ts";
import { errorOf, isUnmanagedError, lastPassOf, retriedAfterKey, status } from "./status.ts";

const tag = "services.k8s.aws/namespace";
/** Where kinds keep their tags, below `spec`. */
const places = [["tags"], ["tagging", "tagSet"]];
/** A pass that fails as the last one did may change nothing in the status. */
const answerTimeout = 10 * second;

async function assess(subject: Subject, { reader, recreate }: RetryContext): Promise<RetryDecision> {
  const { kind, object } = subject;
  if (recreate)
    return { verdict: "refused", reason: "creating an ACK object anew could delete its resource" };
  if (status(subject).phase === "ready") return { verdict: "well" };
  const stopped = await stoppedController(kind, reader);
  if (stopped) return { verdict: "refused", reason: stopped.summary, advice: stopped.advice };
  const error = errorOf(object);
  // A deletion that is silent may be failing, with its next attempt many minutes away.
  if (error === undefined && !isTerminating(object)) return { verdict: "busy" };
  if (error && isUnmanagedError(error))
    return {
      verdict: "refused",
      reason: "ACK does not manage its resource",
      advice: [readoptAdvice(subject)],
    };

  const schema = await reader.remote(`ack/schema/${kind.noun}`, (cluster) => cluster.schemaOf(kind));
  const toggle = toggleTag(object, objectAt(schema, "properties.spec"));
  if (toggle) {
    const patch = [toggle, ...setAnnotations(object, { [retriedAfterKey]: lastPassOf(object) })];
    const operation = isTerminating(object) ? "deletion" : "request";
    return { verdict: "retriable", operation, attempt: { by: "patching", patch }, timeout: answerTimeout };
  }
  if (error?.reason !== "Terminal") return { verdict: "busy" };
  const [deployment] = await controllersOf(kind, reader);
  const say = `Change the spec, or restart ${controllerName(kind)}, which then looks at every object`;
  return {
    verdict: "refused",
    reason: `only a change of the spec makes ACK try again, and a ${kind.kind} has no tags to change harmlessly`,
    advice: [deployment ? onController(deployment, `${say}:`, "rollout", "restart") : { say: `${say}.` }],
  };
}

function toggleTag(object: KubeObject, specSchema: Json | undefined): PatchOperation | undefined {
  for (const place of places) {
    const schema = objectAt(specSchema, place.map((key) => `properties.${key}`).join("."));
    const value =
      schema && toggled(valueAt(object, `spec.${place.join(".")}`), schema, namespaceOf(object) ?? "");
    if (value === undefined) continue;
    const [outer = "", inner] = place;
    const whole = inner === undefined ? value : { ...objectAt(object, `spec.${outer}`), [inner]: value };
    return { op: "add", path: pointer("spec", outer), value: whole };
  }
  return undefined;
}

/** Tags are a map, or a list of pairs whose two fields each service names in its own way. */
function toggled(tags: Json | undefined, schema: Json, namespace: string): Json | undefined {
  if (textAt(schema, "additionalProperties.type") === "string") {
    const { [tag]: present, ...others } = isObject(tags) ? tags : {};
    return present === undefined ? { ...others, [tag]: namespace } : others;
  }
  const fields = Object.keys(objectAt(schema, "items.properties") ?? {});
  const [key, value] = [/key$/i, /value$/i].map((name) => fields.find((field) => name.test(field)));
  if (key === undefined || value === undefined) return undefined;
  const pairs = objectsAt({ tags }, "tags");
  const others = pairs.filter((pair) => pair[key] !== tag);
  return others.length < pairs.length ? others : [...pairs, { [key]: tag, [value]: namespace }];
}

export const retrying: Retrying = { assess };
