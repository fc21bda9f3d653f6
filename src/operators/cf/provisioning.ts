import { Failure, UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type JsonObject, textAt } from "../../base/values.ts";
import { coreKinds, type KubeObject, labelOf, manifestOf, nameOf } from "../../k8s/objects.ts";
import type { Binding, BindingRequest } from "../interface/binding.ts";
import type { InstanceRequest, Provisioning } from "../interface/provisioning.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { noTouch, offeringFields, updating } from "../shared/drafting.ts";
import { changeParameters, settleParameters } from "../shared/parameters/spec.ts";
import { bindingLabel } from "./keys.ts";
import { bindingKind, clusterSpaceKind, instanceKind, spaceKind } from "./kinds.ts";
import { rotatingWith } from "./rotate-on-change.ts";

const whereListed = "`cf marketplace` lists the offerings and plans.";

const places = [
  { flag: "space", field: "spaceName", kind: spaceKind },
  { flag: "cluster-space", field: "clusterSpaceName", kind: clusterSpaceKind },
];

async function spaceFields(
  { flags, namespace }: InstanceRequest,
  existing: KubeObject | undefined,
  reader: CachedReader,
): Promise<JsonObject> {
  const [given, second] = places.filter(({ flag }) => flags[flag] !== undefined);
  if (second) throw new UsageError("--space and --cluster-space cannot be used together");
  if (!given) return existing ? {} : onlySpace(namespace, reader);

  const { kind, field, flag } = given;
  const name = flags[flag] ?? "";
  // The field cannot be changed later, so a typing error would leave an object that never works.
  if (!existing && !(await reader.find({ kind, namespace, name }))) {
    const names = visible(await reader.all(kind, namespace))?.map(nameOf) ?? [];
    const where = kind.namespaced ? ` in namespace ${namespace}` : "";
    throw new Failure(`there is no ${kind.kind} ${name}${where}`, { advice: didYouMean(name, names) });
  }
  return { [field]: name };
}

async function onlySpace(namespace: string, reader: CachedReader): Promise<JsonObject> {
  const lists = await Promise.all(places.map(({ kind }) => reader.all(kind, namespace)));
  const choices = places.flatMap((place, index) =>
    (visible(lists[index]) ?? []).map((space) => ({ ...place, name: nameOf(space) })),
  );
  const [only, ...others] = choices;
  if (only && others.length === 0) return { [only.field]: only.name };
  throw new UsageError("name the Cloud Foundry space with --space or --cluster-space", {
    details: choices.map(({ flag, name }) => `--${flag} ${name}`),
  });
}

export const provisioning: Provisioning = {
  flags: places.map(({ flag, kind }) => ({
    name: flag,
    value: "name",
    description: `Cloud Foundry: the ${kind.kind} to create it in`,
    needed: true,
  })),
  kindFor: () => instanceKind,

  async draft(request, existing, session) {
    if (!existing) requireLabelValue(request.name);
    const offering = offeringFields(request, whereListed);
    const space = await spaceFields(request, existing, session.cachedReader());
    const { fields, origins } = await settleParameters(request.parameters, request.namespace, session);
    return { object: manifestOf(instanceKind, request, { ...space, ...offering, ...fields }), origins };
  },

  update({ object }, request, session) {
    if (request.plan !== undefined && request.plan !== textAt(object, "spec.servicePlanName")) {
      throw new Failure("the Cloud Foundry operator does not allow an instance's plan to change", {
        advice: [{ say: "Provision another instance on that plan, and move the data." }],
      });
    }
    return updating(instanceKind, (present) => changeParameters(present, request, session));
  },

  revokedByUpdate: rotatingWith,
  touch: noTouch("the Cloud Foundry operator"),
};

export const binding: Binding = {
  flags: [],
  kind: bindingKind,
  async draft(request, existing, session) {
    if (!existing) {
      requireLabelValue(request.name);
      await requireNoKeptSecret(request, session.cachedReader());
    }
    const { fields, origins } = await settleParameters(request.parameters, request.namespace, session);
    const spec = { serviceInstanceName: request.instanceName, secretName: request.secretName, ...fields };
    return { object: manifestOf(bindingKind, request, spec), origins };
  },
};

const longestLabelValue = 63;

function requireLabelValue(name: string): void {
  if (name.length <= longestLabelValue) return;
  throw new Failure(
    `the Cloud Foundry operator puts the name in a label, which holds ${longestLabelValue} characters`,
    {
      advice: [{ say: "Choose a shorter name." }],
    },
  );
}

/** The operator takes every other Secret that is labelled with a binding's name for an old one of its own. */
async function requireNoKeptSecret(
  { name, namespace, secretName }: BindingRequest,
  reader: CachedReader,
): Promise<void> {
  const kind = coreKinds.secret;
  const secrets = visible(await reader.all(kind, namespace)) ?? [
    visible(await reader.find({ kind, namespace, name })),
  ];
  const kept = secrets.find(
    (one) => one && labelOf(one, bindingLabel) === name && nameOf(one) !== secretName,
  );
  if (!kept) return;
  throw new Failure(
    `the Secret "${nameOf(kept)}" is left from an earlier binding/${name}, and the operator would delete it`,
    {
      advice: [{ say: "Choose another name with --name." }],
    },
  );
}
