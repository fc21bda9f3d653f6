// The login comes first, as the webhook demands. The application's Secret comes last, so it shows that all is there.

import { Failure } from "../../../base/errors.ts";
import { type JsonObject, textAt } from "../../../base/values.ts";
import { listOf } from "../../../base/words.ts";
import {
  apiVersionOf,
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  labelOf,
  nameOf,
  namespaceOf,
  type ObjectRef,
  qualifiedPlural,
  uidOf,
} from "../../../k8s/objects.ts";
import type { BindingRequest } from "../../interface/binding.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { done, type Procedure, patchUnchanged, type Step } from "../../interface/steps.ts";
import { controlledBy } from "../../shared/owning.ts";
import { secretValue } from "../../shared/secret-value.ts";
import { bindingKind, bindingLabel, bindingLabels, isUser } from "../kinds.ts";
import { createLogin, ownLogin, waitUntilCollected } from "../login.ts";
import { boundBy, uniqueNameFor } from "./draft.ts";
import { credentialsOf, specOfPart } from "./parts.ts";
import { instanceIdOf, loginNameOf, partRefsOf } from "./stored.ts";

export async function assemble(
  draft: KubeObject,
  request: BindingRequest,
  session: ReadSession,
): Promise<Procedure> {
  const { cluster } = session;
  const instance = boundBy(request);
  const { namespace, secretName } = request;
  const secretRef = { kind: coreKinds.secret, namespace, name: secretName };
  if (uidOf(draft) === "") await requireRights(draft, session);

  return async (user) => {
    if (user && (isTerminating(user) || instanceIdOf(user) !== instanceIdOf(draft)))
      return { action: "refuse", reason: `binding/${nameOf(user)} has just been deleted or replaced` };
    const binding = user ?? draft;
    const loginRef = { ...secretRef, name: loginNameOf(binding) };
    const partRefs = partRefsOf(binding);
    const refs = [loginRef, secretRef, ...partRefs];
    const found = await Promise.all(refs.map((ref) => cluster.get(ref)));
    for (const [index, ref] of refs.entries()) {
      const obstacle = obstacleAt(ref, found[index], binding);
      if (obstacle) return obstacle;
    }

    const [login, secret, ...parts] = found;
    // Under a new name, the old user would stay in RabbitMQ for good.
    if (!login)
      return createLogin(loginRef, textAt(user, "status.username") ?? uniqueNameFor(binding), bindingLabels);
    if (!user) return createUser(draft);
    const owner = { kind: bindingKind, object: user };
    const missing = partRefs.find((_, index) => parts[index] === undefined);
    return (
      ownLogin(login, owner) ??
      (missing && createOwned(missing, owner, { spec: specOfPart(missing.kind, user, instance) })) ??
      writeSecret(secretRef, secret, owner, credentialsOf(user, instance, login))
    );
  };
}

/** So that nobody is left with half a binding. */
async function requireRights(draft: KubeObject, { cluster }: ReadSession): Promise<void> {
  const kinds = [coreKinds.secret, bindingKind, ...partRefsOf(draft).map(({ kind }) => kind)];
  const needed = [
    ...kinds.map((kind) => ({ verb: "create", kind })),
    { verb: "patch", kind: coreKinds.secret },
  ];
  const allowed = await Promise.all(
    needed.map((right) => cluster.can({ ...right, namespace: namespaceOf(draft) })),
  );
  const lacking = needed
    .filter((_, index) => !allowed[index])
    .map(({ verb, kind }) => `${verb} ${qualifiedPlural(kind)}`);
  if (lacking.length === 0) return;
  throw new Failure(`a RabbitMQ binding is several objects, and you may not ${listOf(lacking, "or")}`, {
    advice: [{ say: "The role svcat-developer has these rights." }],
  });
}

/** Undefined when the name is free or the object is this binding's. A login that a killed run left has no owner. */
export function obstacleAt(
  ref: ObjectRef,
  present: KubeObject | undefined,
  binding: KubeObject,
): Step | undefined {
  if (present === undefined) return undefined;
  const owner = controllerOf(present);
  const isLabelled = labelOf(present, bindingLabel) !== undefined;
  const isNamesakes = isLabelled && owner?.kind === bindingKind.kind && owner.name === nameOf(binding);
  if (isNamesakes)
    return owner.uid === uidOf(binding) && !isTerminating(present)
      ? undefined
      : waitUntilCollected(ref, present);
  const isLogin = ref.kind === coreKinds.secret && ref.name === loginNameOf(binding);
  if (isLogin && isLabelled && owner === undefined) return undefined;
  return {
    action: "refuse",
    reason: `the binding needs the name of the ${ref.kind.kind} ${ref.name}, which is not its own`,
    advice: [{ say: "Choose another name with --name." }],
  };
}

export function createUser(object: KubeObject): Step {
  return { action: "create", does: "create the User", kind: bindingKind, object, mayBeEarly: true };
}

export function createOwned(
  { kind, name, namespace }: ObjectRef,
  owner: Subject,
  content: JsonObject,
  ownLabels: JsonObject = bindingLabels,
): Step {
  const metadata = { name, namespace, labels: ownLabels, ownerReferences: [controlledBy(owner)] };
  const object = { apiVersion: apiVersionOf(kind), kind: kind.kind, metadata, ...content };
  return {
    action: "create",
    does: `create the ${kind.kind} ${name}`,
    kind,
    object,
    mayBeEarly: isUser(kind),
  };
}

export function writeSecret(
  ref: ObjectRef,
  secret: KubeObject | undefined,
  owner: Subject,
  values: Record<string, string>,
): Step {
  if (secret === undefined) return createOwned(ref, owner, { stringData: values });
  if (Object.entries(values).every(([key, value]) => secretValue(secret, key) === value)) return done;
  return patchUnchanged(ref.kind, secret, "put the present credentials in its Secret", [
    { op: "add", path: "/stringData", value: values },
  ]);
}
