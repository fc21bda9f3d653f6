import { Failure } from "../../../base/errors.ts";
import { listOf } from "../../../base/words.ts";
import { coreKinds, finalizersOf, type KubeObject, namespaceOf } from "../../../k8s/objects.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../../interface/reader.ts";
import { labelFor } from "../../shared/naming.ts";
import { finalizer, secretNameOf, spaceKind } from "../kinds.ts";

/**
 * The Secrets, without values, that may be this space's. Only a flag of the operator says where a ClusterSpace's
 * is, so that is known by its name, by the operator's finalizer, and by no Space beside it naming it.
 */
export async function secretsOf(space: Subject, reader: CachedReader): Promise<KubeObject[] | Forbidden> {
  const name = secretNameOf(space.object);
  if (name === undefined) return [];
  if (space.kind === spaceKind) {
    const secret = await reader.find({ kind: coreKinds.secret, namespace: namespaceOf(space.object), name });
    return secret === "forbidden" ? secret : secret ? [secret] : [];
  }
  const named = await reader.all(
    coreKinds.secret,
    undefined,
    `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`,
  );
  if (named === "forbidden") return named;
  const held = named.filter((secret) => finalizersOf(secret).includes(finalizer));
  if (named.length < 2) return held;
  const spaces = visible(await reader.where(spaceKind, undefined, secretNameOf, name)) ?? [];
  return held.filter((secret) => !spaces.some((one) => namespaceOf(one) === namespaceOf(secret)));
}

export async function requireSecretOf(space: Subject, reader: CachedReader): Promise<KubeObject | Forbidden> {
  const secrets = await secretsOf(space, reader);
  if (secrets === "forbidden") return secrets;
  const [secret, ...others] = secrets;
  if (secret && others.length === 0) return secret;
  const what = `the Secret ${secretNameOf(space.object)} of ${labelFor(space)}`;
  if (!secret) {
    throw new Failure(`${what} was not found`, {
      advice: [{ say: "Restore it: it holds the credentials for Cloud Foundry." }],
    });
  }
  throw new Failure(`${what} could be the one in ${listOf(secrets.map((one) => namespaceOf(one) ?? ""))}`, {
    advice: [{ say: `Remove the finalizer ${finalizer} from those that the operator does not use.` }],
  });
}
