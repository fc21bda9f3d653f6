// Takes an operator's abandon steps on a copy of one object, as an API server with no controller would.

import { expect } from "vitest";
import { finalizersOf, isTerminating } from "../../src/k8s/objects.ts";

const OUR_HOLD = "kubectl-svcat/abandoning";
const MOST_STEPS = 8;

function applyPatch(object, patch) {
  for (const { op, path, value } of patch) {
    const keys = path.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const last = keys.pop();
    const parent = keys.slice(1).reduce((inner, key) => inner[key], object);
    if (op === "test") expect(parent[last], path).toEqual(value);
    else if (op === "remove" && Array.isArray(parent)) parent.splice(Number(last), 1);
    else if (op === "remove") delete parent[last];
    else if (last === "-") parent.push(value);
    else parent[last] = value;
  }
}

/** The API server sees to these, whatever else is damaged. */
function asStored(object) {
  const copy = structuredClone(object);
  const asObject = (value) => (typeof value === "object" && value && !Array.isArray(value) ? value : {});
  const metadata = { ...asObject(copy.metadata), uid: "the-uid", resourceVersion: "1" };
  return { ...copy, metadata: { ...metadata, finalizers: finalizersOf(copy) }, spec: asObject(copy.spec) };
}

/**
 * Fails if a write could hit a namesake, if another controller's finalizer goes, or if the operator says "done"
 * of an object that is live or that it still holds. A write to another object ends the simulation.
 */
export async function simulateAbandon(resource, reader) {
  const { operator, kind } = resource;
  const object = asStored(resource.object);
  const isOurs = (finalizer) => kind.finalizers.includes(finalizer) || finalizer === OUR_HOLD;
  const foreign = finalizersOf(object).filter((finalizer) => !isOurs(finalizer));
  const writes = [];
  while (writes.length < MOST_STEPS) {
    const step = await operator.abandon({ ...resource, object }, reader);
    if (step.action === "refuse" || step.action === "wait") return { ending: step.action, writes };
    if (step.action === "done") {
      expect(isTerminating(object), "done, and the object is not being deleted").toBe(true);
      for (const own of kind.finalizers) expect(finalizersOf(object)).not.toContain(own);
      return { ending: "let go", writes };
    }
    if (step.ref.kind !== kind) return { ending: "another object", writes };
    writes.push({ step, object: structuredClone(object) });
    if (step.action === "delete") {
      expect(step.options.uid).toBe("the-uid");
      object.metadata.deletionTimestamp = "2020-01-01T00:00:00Z";
      if (step.options.propagationPolicy === "Orphan") object.metadata.finalizers.push("orphan");
    } else {
      expect(step.patch[0]).toEqual({ op: "test", path: "/metadata/uid", value: "the-uid" });
      applyPatch(object, step.patch);
    }
    object.metadata.resourceVersion = `${writes.length + 1}`;
    expect(finalizersOf(object)).toEqual(expect.arrayContaining(foreign));
    if (isTerminating(object) && finalizersOf(object).length === 0) return { ending: "let go", writes };
  }
  return expect.unreachable(`abandoning did not end in ${MOST_STEPS} steps`);
}
