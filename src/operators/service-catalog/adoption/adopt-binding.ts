import { Failure } from "../../../base/errors.ts";
import {
  annotationOf,
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  nameOf,
} from "../../../k8s/objects.ts";
import { type AdoptionRequest, adoptedKey, type HolderCheck } from "../../interface/adoption.ts";
import type { LostService } from "../../interface/ledger.ts";
import { type ReadSession, visible } from "../../interface/reader.ts";
import { done, type Procedure } from "../../interface/steps.ts";
import { takeSecret } from "../../shared/owning.ts";
import { bindingKind } from "../kinds.ts";
import { instanceRefOf, secretNameOf } from "../references.ts";
import { externalIdOf } from "../state.ts";
import { boundSpec, markAsBound } from "./bound.ts";
import { carriedManifest } from "./manifest.ts";

/** The broker gets no call, so the credentials are those in the Secret that was kept. */
export async function prepareBindingAdoption(
  { ref, lost }: AdoptionRequest & { lost: LostService },
  session: ReadSession,
  checkHolders: HolderCheck,
): Promise<Procedure> {
  const { binding_id: id, instance_id: instanceId } = lost.identity.ids;
  const { namespace } = ref;
  const bindAnew = { say: "Bind anew, and then purge the orphan." };
  if (id === undefined) throw new Failure("its record has no ID", { advice: [bindAnew] });
  const manifest = carriedManifest(ref, lost.manifest, boundSpec(lost.manifest, id), {
    [adoptedKey]: "true",
  });
  const secretRef = { kind: coreKinds.secret, namespace, name: secretNameOf(manifest) ?? ref.name };
  const instanceRef = instanceRefOf(manifest);
  const reader = session.cachedReader();
  const [instance, secret, mayMark] = await Promise.all([
    instanceRef && reader.find(instanceRef).then(visible<KubeObject>),
    reader.find(secretRef).then(visible<KubeObject>),
    session.cluster.can({ verb: "patch", kind: bindingKind, namespace, subresource: "status" }),
  ]);
  if (!instance || isTerminating(instance) || externalIdOf(instance) !== instanceId) {
    throw new Failure(`no instance/${instanceRef?.name} stands for its service in namespace ${namespace}`, {
      advice: [{ say: "Adopt that first, under the name that it had." }],
    });
  }
  const owner = secret && controllerOf(secret);
  if (!secret || (owner && (owner.kind !== bindingKind.kind || owner.name !== ref.name))) {
    throw new Failure(
      `a binding is adopted with the Secret that was kept, and namespace ${namespace} has no "${secretRef.name}" that is free`,
      { advice: [bindAnew] },
    );
  }
  if (!mayMark)
    throw new Failure(
      `adopting a binding needs the right to patch servicebindings/status in namespace ${namespace}`,
    );

  return async (object, present) => {
    if (object === undefined) {
      const create = { does: "create it, held back from the broker", kind: bindingKind, object: manifest };
      return (await checkHolders(ref, present)) ?? { action: "create", ...create };
    }
    if (externalIdOf(object) !== id || annotationOf(object, adoptedKey) !== "true" || isTerminating(object))
      return { action: "refuse", reason: `there is already a binding named ${nameOf(object)}` };
    const kept = visible(await present.find(secretRef));
    if (!kept) return { action: "refuse", reason: `the Secret "${secretRef.name}" has just been deleted` };
    return takeSecret(kept, { kind: bindingKind, object }) ?? markAsBound(object, present.now) ?? done;
  };
}
