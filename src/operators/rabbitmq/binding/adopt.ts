// The login is made again from the application's Secret, and the rest as `bind` makes it.

import { Failure } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/values.ts";
import { annotationOf, coreKinds, isTerminating, type KubeObject } from "../../../k8s/objects.ts";
import { type AdoptionRequest, adoptedKey } from "../../interface/adoption.ts";
import type { LostService } from "../../interface/ledger.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { done, type Procedure } from "../../interface/steps.ts";
import { adoptedManifest, nameTaken } from "../../shared/adopting.ts";
import { findSubject } from "../../shared/finding.ts";
import { takeSecret } from "../../shared/owning.ts";
import { secretValue } from "../../shared/secret-value.ts";
import { externalIdOf } from "../identity.ts";
import { bindingKind, bindingLabels } from "../kinds.ts";
import { createLogin, ownLogin } from "../login.ts";
import { untilReady } from "../until-ready.ts";
import { createOwned, createUser, obstacleAt } from "./assemble.ts";
import { specOfPart } from "./parts.ts";
import { bindingKeys, instanceIdOf, instanceOf, loginNameOf, partRefsOf } from "./stored.ts";

/** `spec` is the recorded one, with its broker's namespace spelled out. */
export async function prepareBindingAdoption(
  { ref, lost }: AdoptionRequest & { lost: LostService },
  spec: JsonObject,
  session: ReadSession,
): Promise<Procedure> {
  const { cluster } = session;
  const { namespace } = ref;
  const own = Object.values(bindingKeys).map((key) => [key, annotationOf(lost.manifest, key)]);
  const manifest = adoptedManifest(ref, lost.manifest, spec, Object.fromEntries(own));
  const instance = await findSubject(instanceOf(manifest), session.cachedReader());
  if (!instance || externalIdOf(instance) !== instanceIdOf(manifest)) {
    throw new Failure(`the instance that it was made for is not in namespace ${namespace}`, {
      advice: [{ say: "Adopt that first, under the name that it had." }],
    });
  }
  const secretRef = {
    kind: coreKinds.secret,
    namespace,
    name: annotationOf(manifest, bindingKeys.secretName) ?? "",
  };
  const kept = await cluster.get(secretRef);
  const [username, password] = [secretValue(kept, "username"), secretValue(kept, "password")];
  if (username !== lost.identity.ids.user || password === "") {
    throw new Failure(
      `a binding is adopted with the Secret that was kept, and namespace ${namespace} has no "${secretRef.name}" with its login`,
      { advice: [{ say: "Bind anew, and then purge the orphan." }] },
    );
  }

  const isOurs = (user: KubeObject): boolean =>
    annotationOf(user, adoptedKey) === "true" &&
    loginNameOf(user) === loginNameOf(manifest) &&
    instanceIdOf(user) === instanceIdOf(manifest) &&
    !isTerminating(user);
  const runId = crypto.randomUUID();
  const loginRef = { ...secretRef, name: loginNameOf(manifest) };
  const partRefs = partRefsOf(manifest);
  return async (user) => {
    if (user && !isOurs(user)) return nameTaken;
    const refs = [loginRef, ...partRefs];
    const [secret, ...present] = await Promise.all([secretRef, ...refs].map((each) => cluster.get(each)));
    const obstacle = refs
      .map((each, index) => obstacleAt(each, present[index], user ?? manifest))
      .find(Boolean);
    if (obstacle) return obstacle;
    const [login, ...parts] = present;
    if (!secret) return { action: "refuse", reason: `the Secret "${secretRef.name}" has just been deleted` };
    if (!login) return createLogin(loginRef, username, bindingLabels, password);
    if (!user) return createUser(manifest);

    const owner = { kind: bindingKind, object: user };
    const partSteps = partRefs.map((each, index) => {
      const part = parts[index];
      return part
        ? untilReady(each.kind, part, runId)
        : createOwned(each, owner, { spec: specOfPart(each.kind, user, instance) });
    });
    return (
      ownLogin(login, owner) ??
      takeSecret(secret, owner) ??
      untilReady(bindingKind, user, runId) ??
      partSteps.find(Boolean) ??
      done
    );
  };
}
