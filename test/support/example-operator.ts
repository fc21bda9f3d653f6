// The least that an operator can be. docs/adding-an-operator.md walks through this file.

import { numberAt, textAt } from "../../src/base/values.ts";
import { isTerminating } from "../../src/k8s/objects.ts";
import type { KindMatcher, Subject } from "../../src/operators/interface/kinds.ts";
import type { Status } from "../../src/operators/interface/status.ts";
import { defineOperator } from "../../src/operators/operator.ts";
import { isLatestGeneration, notSeenYet } from "../../src/operators/shared/objects.ts";

const kinds: KindMatcher = {
  apis: (served) => served.filter((api) => api.includes(".cloud.example.com/")),
  match(resource) {
    if (resource.kind === "ProviderConfig") return undefined;
    return {
      ...resource,
      role: "instance",
      noun: resource.kind.toLowerCase(),
      aliases: [resource.plural, ...resource.shortNames],
      finalizers: ["cloud.example.com/delete", "cloud.example.com/protect"],
    };
  },
};

function status({ object }: Subject): Status {
  if (!isLatestGeneration(object, numberAt(object, "status.observedGeneration"))) return notSeenYet(object);
  const error = textAt(object, "status.error");
  if (error !== undefined) return { phase: "failed", reason: "Failed", message: error };
  return isTerminating(object)
    ? { phase: "working", reason: "Deleting" }
    : { phase: "ready", reason: "Ready" };
}

export const example = defineOperator({ id: "example", title: "Example Cloud", kinds, status });
