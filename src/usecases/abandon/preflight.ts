import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { memoize } from "../../base/memoize.ts";
import { runAbandon } from "../../engine/abandon.ts";
import { secretOf } from "../../engine/relatives.ts";
import type { Session } from "../../engine/session.ts";
import { explainWebhook } from "../../engine/webhook.ts";
import { isStatusError, type StatusError } from "../../k8s/errors.ts";
import {
  coreKinds,
  isTerminating,
  type Kind,
  type ObjectRef,
  qualifiedPlural,
  refOf,
} from "../../k8s/objects.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import type { Candidate } from "./plan.ts";
import type { Refusals } from "./refusals.ts";

/** One object may be denied for a reason of its own. So many in a row mean that all would be. */
const mostDryRuns = 3;

/** Finds out before the first write whether the user may make them all, so that none is left half done. */
export async function checkRights(
  session: Session,
  resources: Resource[],
  keepSecrets: boolean,
): Promise<void> {
  const kinds = [...groupBy(resources, ({ kind }) => kind)];
  const refs = (group: Resource[]): ObjectRef[] => group.map(({ kind, object }) => refOf(kind, object));
  const secrets = keepSecrets ? resources.flatMap((resource) => secretOf(resource) ?? []) : [];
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

/**
 * Only a server-side dry run shows what admission will say: a guard policy, or a webhook that is down. An object
 * that is denied for a reason of its own may simply fail in its turn, unless its parent would be gone by then.
 */
export async function checkAdmission(
  session: Session,
  candidates: Candidate[],
  reader: CachedReader,
): Promise<Refusals> {
  const refusals: Refusals = new Map();
  const denialOf = memoize(async ({ resource }: Candidate): Promise<StatusError | undefined> => {
    const outcome = await attempt(() => runAbandon(session, resource, { dryRun: "server", reader }));
    const error = "error" in outcome ? outcome.error : undefined;
    return isStatusError(error, "forbidden", "denied", "webhook-down") ? error : undefined;
  });
  const refuse = async (group: [Candidate, ...Candidate[]], denial: StatusError): Promise<void> => {
    const error = await explainWebhook(session, denial, group[0].resource);
    for (const { resource } of group) refusals.set(resource, error);
  };

  await inParallel([...groupBy(candidates, ({ resource }) => resource.kind).values()], async (group) => {
    let denial: StatusError | undefined;
    for (const candidate of group.slice(0, mostDryRuns)) {
      denial = await denialOf(candidate);
      if (denial?.reason !== "forbidden") break;
    }
    if (denial && denial.reason !== "denied") return refuse(group, denial);
    // A webhook judges each object by itself.
    const unsure = denial ? group : group.filter(({ parent }) => parent);
    await inParallel(unsure, async (candidate) => {
      const own = await denialOf(candidate);
      if (own) await refuse([candidate], own);
    });
  });
  return refusals;
}
