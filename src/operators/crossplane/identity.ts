import { textAt, withoutBlanks } from "../../base/values.ts";
import {
  annotationOf,
  type KubeObject,
  nameOf,
  namespaceOf,
  qualifiedPlural,
  uidOf,
} from "../../k8s/objects.ts";
import type { Facts } from "../interface/describe.ts";
import type { Holding } from "../interface/holders.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Identity, LostService } from "../interface/ledger.ts";
import type { CachedReader } from "../interface/reader.ts";
import { externalNameKey } from "./keys.ts";
import { policyOf } from "./policy.ts";
import { machineryOf, referencesOf, subjectsIn, treeOf } from "./tree.ts";

/** Marks the object through which an orphan is deleted. */
export const purgingKey = "kubectl-svcat/purging";

/** Fields by which providers say where a name is unique. */
const placeFields = ["region", "resourceGroupName", "database"];

export interface ConfigRef {
  kind: string;
  name: string;
  /** Set for a namespace's own ProviderConfig. */
  namespace?: string;
}

export function configOf(object: KubeObject): ConfigRef {
  const named = textAt(object, "spec.providerConfigRef.kind");
  const name = textAt(object, "spec.providerConfigRef.name") ?? "default";
  if (named === "ProviderConfig") return { kind: named, name, namespace: namespaceOf(object) };
  return { kind: named ?? (namespaceOf(object) ? "ClusterProviderConfig" : "ProviderConfig"), name };
}

function pathOf({ namespace, name }: ConfigRef): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

export function describeConfig(config: ConfigRef): string {
  return `${config.kind} ${pathOf(config)}`;
}

/** `orders`, or `eu-west-1/orders`. Undefined until the provider or the user has named it. */
export function placedNameOf(object: KubeObject): string | undefined {
  const name = annotationOf(object, externalNameKey);
  const places = placeFields.flatMap((field) => textAt(object, `spec.forProvider.${field}`) ?? []);
  return name ? [...places, name].join("/") : undefined;
}

/** `orders@default`: an external name means something only with its ProviderConfig. */
function idOf(object: KubeObject): string | undefined {
  const name = placedNameOf(object);
  return name && `${name}@${pathOf(configOf(object))}`;
}

export function facts({ kind, object }: Subject): Facts {
  const secretName = textAt(object, "spec.writeConnectionSecretToRef.name");
  const secretNamespace = kind.namespaced
    ? undefined
    : textAt(object, "spec.writeConnectionSecretToRef.namespace");
  if (!kind.isComposite)
    return { secretName, secretNamespace, externalId: idOf(object), deletionPolicy: policyOf(object) };
  const planName = textAt(machineryOf(object), "compositionRef.name");
  return { secretName, secretNamespace, className: qualifiedPlural(kind), planName };
}

export async function identify(subject: Subject, reader: CachedReader): Promise<Identity> {
  const { kind, object } = subject;
  const { className, planName } = facts(subject);
  if (kind.isComposite) {
    const parts = subjectsIn(await treeOf(subject, reader, "own")).map((part) => uidOf(part.object));
    return { ids: {}, costs: [], className, planName, parts };
  }
  const ids = {
    external_name: annotationOf(object, externalNameKey),
    provider_config: pathOf(configOf(object)),
  };
  return { ids: withoutBlanks(ids), costs: [] };
}

/** A developer can submit a record, so one that has a namespace reaches no further than its object could. */
export function isPartOf(part: LostService, { ref, identity }: LostService): boolean {
  const home = part.ref.namespace ?? textAt(part.manifest, "spec.claimRef.namespace");
  return (
    identity.parts?.includes(part.uid) === true && (ref.namespace === undefined || ref.namespace === home)
  );
}

export function cleanUp(
  kind: string,
  { ids, manifest = {} }: Identity & { manifest?: KubeObject },
): string[] {
  const references = referencesOf(manifest).map((each) => `${each.kind} ${each.name}`);
  if (ids.provider_config === undefined)
    return ["It has no service of its own. It was made of:", ...references.map((each) => `  ${each}`)];
  const where = `where the ${describeConfig(configOf(manifest))} leads`;
  return ids.external_name === undefined
    ? [`The provider had not named it yet. Look ${where} for a ${kind} made for ${nameOf(manifest)}.`]
    : [`Delete the ${kind} "${placedNameOf(manifest)}" ${where}.`];
}

export const holding: Holding = {
  idOf: ({ ref, manifest }) => (ref.kind.isComposite ? undefined : idOf(manifest)),
  isShareable: true,
  isPurging: ({ object }) => annotationOf(object, purgingKey) === "true",
};
