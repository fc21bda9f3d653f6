// Only the operator can reach RabbitMQ. It is given an object that declares the orphan again, and that is deleted.

import { second } from "../../base/duration.ts";
import { type JsonObject, textAt } from "../../base/values.ts";
import {
  annotationOf,
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  manifestOf,
  nameOf,
  namespaceOf,
  refOf,
} from "../../k8s/objects.ts";
import type { Purge, PurgeRequest } from "../interface/adoption.ts";
import { holdsOwnFinalizer, type Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import { type CachedReader, type ReadSession, visible } from "../interface/reader.ts";
import { deleteUnchanged, done, type Procedure, type RefuseStep, type Step } from "../interface/steps.ts";
import { labelFor } from "../shared/naming.ts";
import { deleteByHandError } from "../shared/purging.ts";
import { abandon } from "./abandon.ts";
import { bindingKeys, instanceIdOf } from "./binding/stored.ts";
import { brokerTrouble } from "./broker.ts";
import { contentsOf, findAround, occupantsOf, takesAlong } from "./contents.ts";
import { verifyDeletion } from "./deletion.ts";
import { hasAnswered } from "./errors.ts";
import { messagesAbout, namedAsDeleted } from "./events.ts";
import { asDeclared, holding, purgingKey } from "./holding.ts";
import { externalIdOf } from "./identity.ts";
import {
  bindingKind,
  bindingLabels,
  exchangeKind,
  isUser,
  permissionKinds,
  queueKind,
  retainableKinds,
  superStreamKind,
  vhostKind,
} from "./kinds.ts";
import { createLogin, ownLogin, waitUntilCollected } from "./login.ts";
import { placeFor } from "./place.ts";
import { retention } from "./retention.ts";
import { ownSecretTrouble } from "./secrets.ts";
import { deletionPolicyOf, status } from "./status.ts";

/** How long after its object has vanished the operator's Event may still arrive. */
const eventLag = 5 * second;

export async function preparePurge(request: PurgeRequest, session: ReadSession): Promise<Purge> {
  const { lost, unfinished, recorded } = request;
  const { kind } = lost.ref;
  if (kind === superStreamKind) throw deleteByHandError(lost, "a super stream is deleted through its parts");
  const reader = session.cachedReader();
  const place = await placeFor(request, reader);
  const name = unfinished ? nameOf(unfinished) : `purge-${lost.uid}`;
  const metadata = {
    name,
    namespace: unfinished ? namespaceOf(unfinished) : place.namespace,
    labels: kind === bindingKind ? bindingLabels : undefined,
    annotations: { [purgingKey]: lost.uid },
  };
  const draft = { kind, object: manifestOf(kind, metadata, { ...place.spec, ...changesFor(lost, name) }) };

  const trouble =
    (await brokerTrouble(draft.object, reader)) ??
    (isUser(kind) ? undefined : await ownSecretTrouble(draft, reader));
  if (trouble) {
    const error = deleteByHandError(lost, `${kind.noun}/${lost.ref.name} is not purged: ${trouble.summary}`);
    error.advice.unshift(...trouble.advice);
    throw error;
  }
  if (kind === vhostKind && (await reader.all(queueKind, undefined)) === "forbidden")
    session.reporter.warn("you may not list every namespace's queues, so one in the vhost would go unseen");
  return {
    ref: { ...refOf(kind, draft.object), kind },
    procedure: purgeSteps(draft, request),
    deletedWith: kind === vhostKind ? await contentsOf(lost.manifest, reader, recorded) : [],
    occupants: kind === vhostKind ? await occupantsOf(lost.manifest, reader) : [],
    bindings: await liveBindingsOf(lost, reader),
    parts: (other) => isPartOf(lost, other),
    takesAlong: (other) => takesAlong(asDeclared(lost), other),
  };
}

async function liveBindingsOf(lost: LostService, reader: CachedReader): Promise<Purge["bindings"]> {
  if (lost.ref.kind.role !== "instance") return [];
  const bindings = await findAround(
    lost.manifest,
    bindingKind,
    [instanceIdOf, holding.idOf(lost) ?? ""],
    reader,
  );
  return bindings.flatMap((binding) => {
    const id = externalIdOf(binding);
    return id === undefined ? [] : [{ id, label: labelFor(binding) }];
  });
}

/** RabbitMQ keeps a user when its queue goes, and an exchange when its user goes. */
function isPartOf(whole: LostService, { ref, manifest, identity }: LostService): boolean {
  if (ref.kind === bindingKind)
    return whole.ref.kind.role === "instance" && instanceIdOf(manifest) === holding.idOf(whole);
  const exchange =
    whole.ref.kind === bindingKind ? annotationOf(whole.manifest, bindingKeys.exchange) : undefined;
  return ref.kind === exchangeKind && exchange !== undefined && identity.ids.name === exchange;
}

/** To the orphan's spec, so that its deletion depends on nothing else. */
function changesFor(lost: LostService, name: string): JsonObject {
  const { kind } = lost.ref;
  if (retainableKinds.includes(kind)) {
    const deletionPolicy = deletionPolicyOf({ kind, object: lost.manifest }) && "delete";
    return { deletionPolicy, deleteIfEmpty: undefined, deleteIfUnused: undefined };
  }
  if (!isUser(kind) && !permissionKinds.includes(kind)) return {};
  const { user } = lost.identity.ids;
  if (user === undefined) throw deleteByHandError(lost, "the operator never reported the user's name");
  return isUser(kind)
    ? { importCredentialsSecret: { name }, tags: undefined }
    : { user, userReference: undefined };
}

function purgeSteps(draft: Subject, { lost, checkHolders }: PurgeRequest): Procedure {
  const { kind } = draft;
  const ref = refOf(kind, draft.object);
  let last: KubeObject | undefined;
  let goneAt: number | undefined;
  /** Said once our object is withdrawn. */
  let verdict: RefuseStep | undefined;

  return async (object, reader) => {
    if (object === undefined && last !== undefined) {
      goneAt ??= reader.now;
      return verdict ?? confirmation({ kind, object: last }, reader, goneAt);
    }
    const login = isUser(kind) ? await loginStep(draft, object, lost, reader) : undefined;
    if (login) return login;
    if (object === undefined)
      return { action: "create", does: `declare the ${kind.noun} again`, ...draft, mayBeEarly: isUser(kind) };
    const subject = { kind, object };
    if (annotationOf(object, purgingKey) === undefined)
      return { action: "refuse", reason: `${labelFor(subject)} exists, and was not made by a purge` };
    last = object;
    if (verdict)
      return isTerminating(object) && !holdsOwnFinalizer(subject) ? verdict : abandon(subject, reader);

    const { phase, message } = status(subject);
    const words = message === undefined ? "" : ` (${message})`;
    if (isTerminating(object))
      return { action: "wait", for: `the operator to delete the ${kind.noun}${words}` };
    // A 404 means that its vhost is gone, which the deletion then confirms.
    const isAnswered = phase === "ready" || hasAnswered(message, 404) || hasAnswered(message, 400);
    if (!isAnswered || !holdsOwnFinalizer(subject))
      return { action: "wait", for: `the operator to reach RabbitMQ${words}` };
    verdict = namesake(subject) ?? (await checkHolders(ref, reader));
    if (verdict) return abandon(subject, reader);
    // An earlier run had begun to withdraw it.
    if (deletionPolicyOf(subject) === "retain") return retention.next(subject, "delete", reader);
    return deleteUnchanged(subject);
  };
}

/** A user is declared from a Secret. It gets a password that nobody has, and the Secret goes with the object. */
async function loginStep(
  draft: Subject,
  user: KubeObject | undefined,
  { identity }: LostService,
  reader: CachedReader,
): Promise<Step | undefined> {
  if (user && isTerminating(user)) return undefined;
  const ref = refOf(coreKinds.secret, draft.object);
  const login = visible(await reader.find(ref));
  if (login === undefined) return createLogin(ref, identity.ids.user ?? "");
  if (user) return ownLogin(login, { kind: draft.kind, object: user });
  return textAt(controllerOf(login), "uid") === undefined ? undefined : waitUntilCollected(ref, login);
}

/** RabbitMQ refuses to declare a name again with other settings. To a permission, a 400 says that its user is gone. */
function namesake(subject: Subject): RefuseStep | undefined {
  const { kind } = subject;
  if (permissionKinds.includes(kind) || !hasAnswered(status(subject).message, 400)) return undefined;
  return {
    action: "refuse",
    reason: `RabbitMQ refuses the recorded settings, so the ${kind.noun} that has this name may be someone else's; it was left alone`,
    advice: [
      { say: "Look at it in RabbitMQ. Delete it there if it is the orphan, and then forget the record." },
    ],
  };
}

/** The object vanishes too where the operator has called nobody. */
async function confirmation(subject: Subject, reader: CachedReader, goneAt: number): Promise<Step> {
  const messages = await messagesAbout(subject.object, reader);
  const verdict = await verifyDeletion(subject, reader);
  const isSilent = messages !== undefined && namedAsDeleted(messages) === undefined;
  if (isSilent && reader.now - goneAt < eventLag)
    return { action: "wait", for: "the operator's report", atMost: 100 };
  if (verdict.state === "deleted" && !isSilent) return done;
  const why =
    verdict.state === "deleted" ? "the operator has not reported that it called RabbitMQ" : verdict.why;
  return {
    action: "refuse",
    reason: `the deletion is not confirmed, so the record stays open: ${why}`,
    advice: [{ say: "Check the operator and the broker, and run the same command again." }],
  };
}
