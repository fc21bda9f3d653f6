import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import { namespaceOf } from "../../k8s/objects.ts";
import { setAnnotations, unchanged } from "../../k8s/patch.ts";
import type { Adoption, AdoptionRequest } from "../interface/adoption.ts";
import type { Subject } from "../interface/kinds.ts";
import type { ReadSession } from "../interface/reader.ts";
import { type Procedure, patchStep, type Step } from "../interface/steps.ts";
import { adoptedManifest, createAndVerify, noPurge, refuseAnotherPlan } from "../shared/adopting.ts";
import { annotations, bindingKind, instanceOf, spaceOf } from "./kinds.ts";
import { facts, isAdopting, status } from "./status.ts";

async function prepare(request: AdoptionRequest, session: ReadSession): Promise<Procedure> {
  refuseAnotherPlan(request);
  const { ref, lost } = request;
  if (!lost || ref.kind.role === "environment") {
    throw new Failure("for Cloud Foundry, only an instance or binding that is in the ledger can be adopted", {
      advice: [
        { say: "Take back a space by creating a Space with its GUID in spec.guid." },
        { say: `Take over any other service by creating its object with ${annotations.adopt}=adopt.` },
      ],
    });
  }
  const { guid, name = lost.ref.name } = lost.identity.ids;
  if (guid === undefined) {
    throw new Failure(
      "it is not known to exist in Cloud Foundry, and the operator panics if it finds nothing",
      {
        advice: [
          {
            say: "See how to look for it:",
            run: svcat("describe", "orphan", lost.ref.name, ...inNamespace(lost.ref.namespace)),
          },
        ],
      },
    );
  }
  if (ref.name !== name) {
    const from = ["--from-namespace", lost.ref.namespace ?? "", ...inNamespace(ref.namespace)];
    const run = svcat("adopt", `${ref.kind.noun}/${lost.ref.name}`, "--name", name, ...from);
    throw new Failure(
      `the operator adopts by the object's name, and in Cloud Foundry this one is called ${name}`,
      {
        advice: [{ say: "Adopt it under that name:", run }],
      },
    );
  }

  const spec: JsonObject = { ...objectAt(lost.manifest, "spec") };
  const manifest = adoptedManifest(ref, lost.manifest, spec, {
    [annotations.adopt]: "adopt",
    // With this the operator would delete a service whose last operation was a failed deletion.
    [annotations.recreate]: undefined,
  });
  const parent = ref.kind === bindingKind ? instanceOf(manifest) : spaceOf(manifest);
  if (parent && !(await session.cachedReader().find(parent))) {
    const where = parent.kind.namespaced ? ` in namespace ${namespaceOf(manifest)}` : "";
    throw new Failure(`${parent.kind.noun}/${parent.name} does not exist${where}`, {
      advice: [{ say: "Bring that back first: the operator reaches Cloud Foundry through it." }],
    });
  }
  return createAndVerify({
    kind: ref.kind,
    manifest,
    expectedId: guid,
    idOf: (subject) => facts(subject).externalId,
    status,
    tidy: stopAdopting,
  });
}

/** A GUID in the status proves that the service is the object's own. From then on the annotation only does harm. */
function stopAdopting(subject: Subject): Step | undefined {
  const { kind, object } = subject;
  if (!isAdopting(object) || facts(subject).externalId === undefined) return undefined;
  return patchStep(kind, object, "remove the adoption annotation", [
    ...unchanged(object),
    ...setAnnotations(object, { [annotations.adopt]: undefined }),
  ]);
}

export const adoption: Adoption = {
  roles: ["instance", "binding"],
  prepare,
  purge: noPurge("the Cloud Foundry operator"),
};
