import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { runAbandon } from "../../engine/abandon.ts";
import type { Session } from "../../engine/session.ts";
import { explainWebhook } from "../../engine/webhook.ts";
import { isStatusError } from "../../k8s/errors.ts";
import {
  coreKinds,
  isTerminating,
  type Kind,
  namespaceOf,
  type ObjectRef,
  qualifiedPlural,
  refOf,
} from "../../k8s/objects.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";

/** One object may be denied for a reason of its own. So many in a row mean that all would be. */
const mostDryRuns = 3;

/** Finds out before the first write whether the writes will be let through, so that none is left half done. */
export async function preflight(
  session: Session,
  resources: Resource[],
  { reader, keepSecrets }: { reader: CachedReader; keepSecrets: boolean },
): Promise<void> {
  const kinds = [...groupBy(resources, ({ kind }) => kind)];
  const refs = (group: Resource[]): ObjectRef[] => group.map(({ kind, object }) => refOf(kind, object));
  const secrets = keepSecrets ? resources.flatMap(secretOf) : [];
  const missing = await Promise.all([
    ...kinds.flatMap(([kind, group]) => [
      missingRights(session, "patch", kind, refs(group)),
      missingRights(session, "delete", kind, refs(group.filter(({ object }) => !isTerminating(object)))),
    ]),
    ...["get", "patch"].map((verb) => missingRights(session, verb, coreKinds.secret, secrets)),
  ]);
  if (missing.flat().length > 0) {
    throw new Failure(
      "abandoning is for administrators, and you lack rights that it needs; nothing was changed",
      {
        details: missing.flat(),
        advice: [{ say: "The role svcat-break-glass has them:", run: svcat("manifests", "rbac") }],
      },
    );
  }
  await Promise.all(kinds.map(([, group]) => checkAdmission(session, group.slice(0, mostDryRuns), reader)));
}

function secretOf(owner: Resource): ObjectRef[] {
  const name = owner.operator.facts(owner).secretName;
  return name === undefined ? [] : [{ kind: coreKinds.secret, namespace: namespaceOf(owner.object), name }];
}

async function missingRights(
  { cluster }: Session,
  verb: string,
  kind: Kind,
  refs: ObjectRef[],
): Promise<string[]> {
  const namespaces = [...groupBy(refs, ({ namespace }) => namespace)];
  if (namespaces.length > 1 && (await cluster.can({ verb, kind }))) return [];
  const answers = await inParallel(namespaces, async ([namespace, group]) => {
    const name = group.length === 1 ? group[0].name : undefined;
    if (await cluster.can({ verb, kind, namespace, name })) return [];
    return [`${verb} ${qualifiedPlural(kind)}${namespace === undefined ? "" : ` in namespace ${namespace}`}`];
  });
  return answers.flat();
}

/** Only a server-side dry run shows what admission will say: a guard policy, or a webhook that is down. */
async function checkAdmission(session: Session, resources: Resource[], reader: CachedReader): Promise<void> {
  let denial: unknown;
  for (const resource of resources) {
    const outcome = await attempt(() => runAbandon(session, resource, { dryRun: "server", reader }));
    if ("value" in outcome || !isStatusError(outcome.error, "forbidden", "denied", "webhook-down")) return;
    if (outcome.error.reason === "webhook-down") throw await explainWebhook(session, outcome.error);
    denial = outcome.error;
  }
  throw denial;
}
