// Every resource of a tree is found before any is managed again. The composites come last, with their old references.

import { second } from "../../../base/duration.ts";
import { Failure } from "../../../base/errors.ts";
import { objectAt, textAt } from "../../../base/values.ts";
import {
  annotationOf,
  coreKinds,
  isOfKind,
  isTerminating,
  type KubeObject,
  nameOf,
  refOf,
  resourceVersionOf,
} from "../../../k8s/objects.ts";
import { setAnnotations } from "../../../k8s/patch.ts";
import { type AdoptionProcedure, type AdoptionRequest, adoptedKey } from "../../interface/adoption.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { LostService } from "../../interface/ledger.ts";
import { type CachedReader, type ReadSession, visible } from "../../interface/reader.ts";
import { deleteUnchanged, done, type Procedure, patchUnchanged, type Step } from "../../interface/steps.ts";
import { refuseAnotherPlan } from "../../shared/adopting.ts";
import { readableMessage } from "../../shared/messages.ts";
import { labelFor } from "../../shared/naming.ts";
import { describeWithheld } from "../../shared/parameters/inline-secrets.ts";
import { configOf, describeConfig, facts } from "../identity.ts";
import { externalNameKey } from "../keys.ts";
import { isClaim } from "../kinds.ts";
import { actionsOf, policyFields, setSpec } from "../policy.ts";
import { status, syncedOf } from "../status.ts";
import { findKind, referencesOf } from "../tree.ts";
import { labelOfLost, probeFor, probingKey, revived, sightingOf } from "./probe.ts";

/** One object to be. */
interface Member {
  ref: AdoptionRequest["ref"];
  lost: LostService;
  manifest: KubeObject;
}

export async function prepareAdoption(
  request: AdoptionRequest,
  session: ReadSession,
): Promise<AdoptionProcedure> {
  const { ref, lost, parts = [] } = request;
  if (lost === undefined) {
    throw new Failure("on Crossplane, only a service that has a record can be adopted", {
      advice: [
        {
          say: `Create its object with the annotation ${externalNameKey}, and managementPolicies [Observe].`,
        },
      ],
    });
  }
  refuseAnotherPlan(request);
  const isMoved = ref.namespace !== lost.ref.namespace;
  if (ref.kind.isComposite && (ref.name !== lost.ref.name || (isMoved && isClaim(ref.kind)))) {
    throw new Failure(
      `${labelOfLost(lost)} can come back only under its old name, and a claim only in its old namespace`,
      {
        details: [
          "A Composition may name its resources after either, and would then create new, empty ones.",
        ],
      },
    );
  }
  const members = [...parts, { ref, lost }].map(
    (each): Member => ({
      ...each,
      manifest: each.ref.kind.isComposite
        ? revived(each.ref, each.lost.manifest, objectAt(each.lost.manifest, "spec") ?? {})
        : probeFor(each.ref, each.lost, probingKey),
    }),
  );
  const reader = session.cachedReader();
  const warnings = await Promise.all(members.map((member) => check(member, members, reader)));
  const procedure: Procedure = (_, present) => next(members, present);
  const undo: Procedure = (_, present) => removeProbes(members, present);
  return Object.assign(procedure, { undo, warnings: warnings.flat() });
}

/** Throws to refuse, and returns what the user must know first. */
async function check(
  { ref, lost, manifest }: Member,
  members: Member[],
  reader: CachedReader,
): Promise<string[]> {
  const label = labelOfLost(lost);
  const present = await reader.find(ref);
  if (present === "forbidden") throw new Failure(`you may not read ${label}`);
  if (present) {
    if (
      annotationOf(present, adoptedKey) === "true" &&
      !isTerminating(present) &&
      hasIdOf(manifest, { ...ref, object: present })
    )
      return [];
    throw new Failure(`another object already has the name ${labelOfLost({ ref })}`);
  }
  const withheld = ref.kind.isComposite && describeWithheld(lost.manifest);
  if (withheld) {
    throw new Failure(
      `the record of ${label} lacks ${withheld}, without which its Composition may change or delete its resources`,
      { advice: [{ say: "Adopt its resources one by one instead." }] },
    );
  }
  const warnings: string[] = [];
  for (const reference of ref.kind.isComposite ? referencesOf(manifest) : []) {
    const { name, namespace = ref.namespace } = reference;
    if (members.some((other) => other.ref.name === name && isOfKind(reference, other.ref.kind))) continue;
    const own = ref.kind.sibling?.(reference);
    const kind = own ?? (await findKind(reference, reader));
    if (kind && (await reader.find({ kind, namespace, name }))) continue;
    const loss = `${own?.noun ?? reference.kind.toLowerCase()}/${name} is gone`;
    if (own === undefined) warnings.push(`${loss}, so ${label} makes a new one`);
    else
      throw new Failure(`${loss} and has no open record, so ${label} would make a new, empty one`, {
        advice: [{ say: "Adopt its other resources one by one instead." }],
      });
  }
  if (ref.kind.isComposite) return warnings;

  const { secretName: name, secretNamespace: namespace = ref.namespace } = facts({
    ...ref,
    object: lost.manifest,
  });
  if (name !== undefined && !(await reader.find({ kind: coreKinds.secret, namespace, name })))
    warnings.push(
      `the Secret "${name}" of ${label} is gone: a password that only it held is replaced, and stops working`,
    );
  const config = configOf(manifest);
  if (config.namespace !== configOf(lost.manifest).namespace)
    warnings.push(`${label} now uses the ${describeConfig(config)}, which must lead where the old one did`);
  return warnings;
}

function hasIdOf(manifest: KubeObject, present: Subject): boolean {
  return facts(present).externalId === facts({ ...present, object: manifest }).externalId;
}

function waitFor(subject: Subject, what: string): Step {
  const holds = (object: KubeObject | undefined): boolean =>
    object === undefined || resourceVersionOf(object) !== resourceVersionOf(subject.object);
  const until = { ref: refOf(subject.kind, subject.object), holds };
  return {
    action: "wait",
    for: `${what} the ${subject.kind.kind} ${nameOf(subject.object)}`,
    until,
    atMost: 10 * second,
  };
}

async function next(members: Member[], reader: CachedReader): Promise<Step> {
  const states = await Promise.all(
    members.map(async (member) => ({
      ...member,
      kind: member.ref.kind,
      object: visible(await reader.find(member.ref)),
    })),
  );
  const create = ({ ref, manifest }: Member): Step => ({
    action: "create",
    does: `create ${labelOfLost({ ref })}`,
    kind: ref.kind,
    object: manifest,
  });
  const stranger = states.find(
    ({ object }) => object && (annotationOf(object, adoptedKey) !== "true" || isTerminating(object)),
  );
  if (stranger)
    return { action: "refuse", reason: `another object already has the name ${labelOfLost(stranger)}` };

  const missing = states.find(({ kind, object }) => !kind.isComposite && !object);
  if (missing) return create(missing);
  const probes = states.flatMap(({ object, ...member }) =>
    object && annotationOf(object, probingKey) ? [{ ...member, object }] : [],
  );
  for (const probe of probes) {
    const sighting = sightingOf(probe);
    const label = labelOfLost(probe);
    if (sighting === "pending") return waitFor(probe, "the provider to look for");
    if (sighting === "absent") {
      const advice = [{ say: "Purging the orphan deletes nothing, and closes its record." }];
      return {
        action: "refuse",
        reason: `the service of ${label} no longer exists, and nothing was created`,
        advice,
      };
    }
    if (sighting !== "exists")
      return { action: "refuse", reason: `the provider cannot look for ${label}: ${sighting.error}` };
  }
  if (probes[0]) return manage(probes[0]);

  for (const { object, ...member } of states) {
    if (object === undefined) return create(member);
    const subject = { kind: member.kind, object };
    const { phase, message = "it is paused" } = status(subject);
    // A service that is stopped may never be ready, and is adopted all the same.
    if (syncedOf(object)?.status === "True") continue;
    if (phase === "failed")
      return {
        action: "refuse",
        reason: `${labelFor(subject)} exists, and fails: ${readableMessage(message)}`,
      };
    return waitFor(subject, "Crossplane to take up");
  }
  return done;
}

/** Gives back its old rights, but that to delete. */
function manage({ kind, object, lost: { manifest } }: Subject & Member): Step {
  const fields = {
    managementPolicies: actionsOf(manifest)?.length ? actionsOf(manifest) : ["Observe"],
    writeConnectionSecretToRef: objectAt(manifest, "spec.writeConnectionSecretToRef"),
    deletionPolicy: textAt(manifest, "spec.deletionPolicy"),
    ...policyFields(manifest, "retain"),
  };
  const patch = [...setSpec(object, fields), ...setAnnotations(object, { [probingKey]: undefined })];
  return patchUnchanged(kind, object, "have the provider manage it", patch);
}

async function removeProbes(members: Member[], reader: CachedReader): Promise<Step> {
  for (const { ref } of members) {
    const object = visible(await reader.find(ref));
    if (object === undefined || annotationOf(object, probingKey) === undefined) continue;
    const probe = { kind: ref.kind, object };
    return isTerminating(object) ? waitFor(probe, "the provider to release") : deleteUnchanged(probe);
  }
  return done;
}
