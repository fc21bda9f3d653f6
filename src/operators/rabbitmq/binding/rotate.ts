// A second User declares a second login. Once the Secret holds that, the binding's own User imports it. The
// operator then leaves the old user in RabbitMQ, where it works until its record is purged.

import { Failure } from "../../../base/errors.ts";
import { objectAt } from "../../../base/values.ts";
import { coreKinds, isTerminating, nameOf, namespaceOf, type ObjectRef } from "../../../k8s/objects.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type ReadSession, visible } from "../../interface/reader.ts";
import type { RotationPlan, RotationRequest } from "../../interface/rotation.ts";
import { deleteStep, done, type Procedure, patchUnchanged } from "../../interface/steps.ts";
import { findSubject } from "../../shared/finding.ts";
import { labelsFor } from "../../shared/naming.ts";
import { bindingGone, rightsTo, suffixOf } from "../../shared/rotating.ts";
import { secretValue } from "../../shared/secret-value.ts";
import { abandon } from "../abandon.ts";
import { brokerTrouble } from "../broker.ts";
import { bindingKind, bindingLabels, permissionKind, permissionKinds, userKind } from "../kinds.ts";
import { createLogin, ownLogin } from "../login.ts";
import { partsOf } from "../ownership.ts";
import { facts } from "../status.ts";
import { untilReady } from "../until-ready.ts";
import { createOwned, writeSecret } from "./assemble.ts";
import { diagnoseBinding } from "./diagnosis.ts";
import { uniqueNameFor } from "./draft.ts";
import { credentialsOf, specOfPart } from "./parts.ts";
import { instanceOf, loginNameOf } from "./stored.ts";

export async function prepareBindingRotation(
  { binding: shown, state, isResumed }: RotationRequest,
  session: ReadSession,
): Promise<RotationPlan> {
  const { cluster } = session;
  const namespace = namespaceOf(shown.object);
  const reader = session.cachedReader();
  const instance = await findSubject(instanceOf(shown.object), reader);
  if (!instance) throw new Failure("its rights come from its instance, which cannot be read");
  const trouble =
    (await brokerTrouble(shown.object, reader)) ??
    (isResumed ? undefined : await diagnoseBinding(shown, reader));
  if (trouble) throw new Failure(trouble.summary, { advice: trouble.advice });

  const stem = `${nameOf(shown.object)}-login-`;
  const name = stem + suffixOf(state);
  const named = <K extends ObjectRef["kind"]>(kind: K): ObjectRef & { kind: K } => ({
    kind,
    namespace,
    name,
  });
  const permissionsOf = async (binding: Subject): Promise<Subject[]> =>
    (visible(await partsOf(binding, session.cachedReader())) ?? []).filter(({ kind }) =>
      permissionKinds.includes(kind),
    );
  const isOwn = ({ kind, object }: Subject): boolean =>
    kind === permissionKind && nameOf(object).startsWith(stem);
  const permissions = await permissionsOf(shown);
  const added = permissions.filter((each) => !isOwn(each));
  if (added.length > 0 && !isResumed) {
    throw new Failure(`a new login would lack the rights of ${labelsFor(added)}`, {
      advice: [{ say: "Bind under a new name, give that the same rights, and unbind this one." }],
    });
  }

  const runId = crypto.randomUUID();
  const issue: Procedure = async (object) => {
    if (object === undefined || isTerminating(object)) return bindingGone;
    if (loginNameOf(object) === name) return done;
    const binding = { kind: bindingKind, object };
    const [login, user, permission] = await Promise.all(
      [coreKinds.secret, userKind, permissionKind].map((kind) => cluster.get(named(kind))),
    );
    if (!login) return createLogin(named(coreKinds.secret), uniqueNameFor(object), bindingLabels);
    const spec = { ...objectAt(object, "spec"), importCredentialsSecret: { name } };
    // By the user's name, since a reference would mean the old one for a while yet.
    const rights = {
      ...specOfPart(permissionKind, object, instance),
      userReference: undefined,
      user: secretValue(login, "username"),
    };
    return (
      ownLogin(login, binding) ??
      (user ? untilReady(userKind, user, runId) : createOwned(named(userKind), binding, { spec }, {})) ??
      (permission
        ? untilReady(permissionKind, permission, runId)
        : createOwned(named(permissionKind), binding, { spec: rights })) ??
      done
    );
  };

  const install: Procedure = async (object, present) => {
    if (object === undefined || isTerminating(object)) return bindingGone;
    const binding = { kind: bindingKind, object };
    const secretRef = { kind: coreKinds.secret, namespace, name: facts(binding).secretName ?? "" };
    const [login, user, secret] = await Promise.all(
      [named(coreKinds.secret), named(userKind), secretRef].map((ref) => cluster.get(ref)),
    );
    if (!login) return { action: "refuse", reason: `the Secret "${name}" has been deleted` };
    const write = writeSecret(secretRef, secret, binding, credentialsOf(object, instance, login));
    if (write.action !== "done") return write;
    if (loginNameOf(object) !== name) {
      return patchUnchanged(bindingKind, object, "have its User import the new login", [
        { op: "replace", path: "/spec/importCredentialsSecret/name", value: name },
      ]);
    }
    const waiting = untilReady(bindingKind, object, runId);
    if (waiting) return waiting;
    if (user && !isTerminating(user)) return abandon({ kind: userKind, object: user }, present);

    // Deleting the old Permission would take rights away: from the old user, or by its reference from the new one.
    const old = (await permissionsOf(binding)).find(
      (each) => isOwn(each) && nameOf(each.object) !== name && !isTerminating(each.object),
    );
    if (old === undefined) return done;
    const oldLogin = visible(await present.find({ ...secretRef, name: nameOf(old.object) }));
    return oldLogin && !isTerminating(oldLogin)
      ? deleteStep(coreKinds.secret, oldLogin)
      : abandon(old, present);
  };

  return {
    issue,
    install,
    rights: [
      ...rightsTo(["get", "create", "patch", "delete"], coreKinds.secret, namespace),
      ...[userKind, permissionKind].flatMap((kind) =>
        rightsTo(["create", "patch", "delete"], kind, namespace),
      ),
    ],
    abandons: isResumed ? undefined : permissions[0],
  };
}
