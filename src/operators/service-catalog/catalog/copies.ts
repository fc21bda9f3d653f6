import { svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { type JsonObject, objectAt, textsAt } from "../../../base/values.ts";
import {
  type ClassEntry,
  type Entry,
  type PlanEntry,
  type Settings,
  titleOf,
} from "../../../catalog/entries.ts";
import { apiVersionOf, type KubeObject } from "../../../k8s/objects.ts";
import { clusterScope } from "../kinds.ts";
import { readClass, readPlan } from "./entries.ts";
import { annotationsFor } from "./stored.ts";

// A copy keeps its original's external ID, which is what the broker is sent. It has no owner, which is what
// makes the controller leave it alone on a relist.

export function copyClass(original: ClassEntry, name: string, settings: Settings): ClassEntry {
  const spec = { externalName: name, tags: withoutSuggestions(original.tags) };
  return readClass(clusterScope, manifest(original, name, spec, settings));
}

export async function copyPlan(
  original: PlanEntry,
  name: string,
  settings: Settings,
  into: ClassEntry,
): Promise<PlanEntry> {
  const metadata = objectAt(original.object, "spec.externalMetadata");
  const spec = {
    externalName: name,
    clusterServiceClassRef: { name: into.kubeName },
    externalMetadata: metadata?.tags
      ? { ...metadata, tags: withoutSuggestions(textsAt(metadata, "tags")) }
      : metadata,
  };
  // Many classes may each have a plan of this name, and a second run must arrive at the same object.
  const { createHash } = await import("node:crypto");
  const kubeName = `copy-${createHash("sha256").update(`${into.kubeName}/${name}`).digest("hex").slice(0, 20)}`;
  return readPlan(clusterScope, manifest(original, kubeName, spec, settings), into);
}

/** The broker suggested the original. A second suggestion would only tie with it. */
function withoutSuggestions(tags: string[]): string[] {
  return tags.filter((tag) => !tag.startsWith("SuggestedPlan="));
}

function manifest(original: Entry, name: string, spec: JsonObject, settings: Settings): KubeObject {
  if (original.kind.namespaced) {
    throw new Failure(`${titleOf(original)} cannot be copied: the controller deletes a copy in a namespace`, {
      advice: [
        {
          say: "Only a cluster broker's can be. To store defaults on the original instead, see:",
          run: svcat("set", original.noun, "--help"),
        },
      ],
    });
  }
  return {
    apiVersion: apiVersionOf(original.kind),
    kind: original.kind.kind,
    metadata: { name, annotations: annotationsFor(settings) },
    spec: {
      ...objectAt(original.object, "spec"),
      ...spec,
      defaultProvisionParameters: settings.provisionParameters,
    },
  };
}
