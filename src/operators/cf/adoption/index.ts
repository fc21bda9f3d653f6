import { inNamespace, svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { objectAt, textAt } from "../../../base/values.ts";
import { controllerOf, coreKinds, labelOf, manifestOf, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import type { Adoption, AdoptionProcedure, AdoptionRequest, HolderCheck } from "../../interface/adoption.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { LostService } from "../../interface/ledger.ts";
import { type CachedReader, type Forbidden, type ReadSession, visible } from "../../interface/reader.ts";
import { refuseAnotherPlan } from "../../shared/adopting.ts";
import { apiOf, type CloudFoundryApi } from "../api/client.ts";
import { annotations, bindingLabel } from "../keys.ts";
import { bindingKind, parentOf } from "../kinds.ts";
import { facts, isAdoptingByName } from "../status.ts";

async function prepare(
  given: AdoptionRequest,
  session: ReadSession,
  checkHolders: HolderCheck,
): Promise<AdoptionProcedure> {
  refuseAnotherPlan(given);
  const { ref, lost } = given;
  if (!lost || ref.kind.role === "environment") {
    throw new Failure("for Cloud Foundry, only an instance or binding that is in the ledger can be adopted", {
      advice: [
        { say: "Take back a space by creating a Space with its GUID in spec.guid." },
        { say: `Take over any other service by creating its object with ${annotations.adopt}=adopt.` },
      ],
    });
  }
  const request = { ...given, lost };
  const reader = session.cachedReader();
  const draft = { kind: ref.kind, object: manifestOf(ref.kind, ref, objectAt(lost.manifest, "spec") ?? {}) };
  const parent = await requireParent(draft, reader);
  const space =
    parent !== "forbidden" && ref.kind === bindingKind ? await requireParent(parent, reader) : parent;
  const api = space === "forbidden" ? space : await apiOf(space, reader);
  const guid = lost.identity.ids.guid ?? (await findByOwner(lost, visible(api)));
  const existing = visible(await reader.find(ref));
  if (!existing) await requireOwnSecret(draft, lost, reader);

  if (api === "forbidden" || parent === "forbidden" || (existing && isAdoptingByName(existing)))
    return (await import("./by-name.ts")).adoptByName(request, guid, session.reporter);
  const { adoptByGuid } = await import("./by-guid.ts");
  return adoptByGuid(request, { api, guid, parent, existing }, session, checkHolders);
}

async function requireParent(subject: Subject, reader: CachedReader): Promise<Subject | Forbidden> {
  const ref = parentOf(subject);
  if (!ref) throw new Failure("its record names no space or instance");
  const object = await reader.find(ref);
  if (object) return object === "forbidden" ? object : { kind: ref.kind, object };
  const where = ref.kind.namespaced ? ` in namespace ${ref.namespace}` : "";
  throw new Failure(`${ref.kind.noun}/${ref.name} does not exist${where}`, {
    advice: [{ say: "Bring that back first: the operator reaches Cloud Foundry through it." }],
  });
}

/** The old object never reported a GUID. Anything that the operator made for it has its UID in a label. */
async function findByOwner(lost: LostService, api: CloudFoundryApi | undefined): Promise<string> {
  const [service, other] = (await api?.ownedBy(lost.ref.kind.kind, lost.uid)) ?? [];
  const guid = textAt(service, "guid");
  if (guid !== undefined && other === undefined) return guid;
  const run = svcat("describe", "orphan", lost.ref.name, ...inNamespace(lost.ref.namespace));
  throw new Failure("it is not known to exist in Cloud Foundry", {
    advice: [{ say: "See how to look for it:", run }],
  });
}

/** The operator overwrites a Secret that has no controller, and an unbind deletes any. */
async function requireOwnSecret(binding: Subject, lost: LostService, reader: CachedReader): Promise<void> {
  const name = facts(binding).secretName;
  const namespace = namespaceOf(binding.object);
  const secret =
    name === undefined ? undefined : visible(await reader.find({ kind: coreKinds.secret, namespace, name }));
  if (!secret) return;
  const writer = textAt(controllerOf(secret), "name") ?? labelOf(secret, bindingLabel);
  if (writer === lost.ref.name || writer === nameOf(binding.object)) return;
  throw new Failure(
    `the Secret "${name}" in namespace ${namespace} is not this binding's, and would be lost`,
    {
      advice: [{ say: "Move that Secret away first." }],
    },
  );
}

export const adoption: Adoption = {
  roles: ["instance", "binding"],
  prepare,
  preparePurge: async (request, session) => (await import("../orphans.ts")).preparePurge(request, session),
};
