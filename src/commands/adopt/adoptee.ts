import { inNamespace, svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { isOrphan, principalOf } from "../../engine/holders.ts";
import { answersTo } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { findResource, NotFound, requireInstalled, sourcesOf } from "../../engine/locate.ts";
import { checkObjectName } from "../../k8s/names.ts";
import { annotationOf } from "../../k8s/objects.ts";
import { type AdoptionRequest, adoptedKey } from "../../operators/keeping.ts";
import { type Adoptee, lostServiceOf } from "../../usecases/adopt/adopt.ts";
import type { Context } from "../cli/context.ts";
import { chosenOperators, whichOperator } from "../flags/targets.ts";
import type { OrphanLookup } from "../shared/orphans.ts";

export interface Wanted {
  fromNamespace?: string;
  name?: string;
  externalId?: string;
  class?: string;
  plan?: string;
  broker?: string;
}

/** Which service is meant, and what its new object is called. */
export async function findAdoptee(
  context: Context,
  lookup: OrphanLookup,
  name: string,
  wanted: Wanted,
): Promise<Adoptee> {
  const { namespace } = lookup.session.cluster;
  const { externalId } = wanted;
  const given = { externalId, className: wanted.class, planName: wanted.plan, brokerName: wanted.broker };
  if (externalId !== undefined) checkObjectName(wanted.name ?? name, "instance");
  const orphan = await (externalId === undefined
    ? named(context, lookup, name, wanted)
    : withId(context, lookup, externalId));
  if (orphan === undefined) return byHand(context, { namespace, name: wanted.name ?? name }, given);

  const { operator, lost } = lostServiceOf(orphan);
  const ref = {
    ...lost.ref,
    namespace,
    name: wanted.name ?? (externalId === undefined ? lost.ref.name : name),
  };
  return {
    operator,
    request: { ref, lost, ...given },
    orphan: orphan.record.closed ? undefined : orphan,
  };
}

async function withId(context: Context, { index }: OrphanLookup, id: string): Promise<Orphan | undefined> {
  const sources = sourcesOf(chosenOperators(context), ({ role }) => role === "instance");
  const records = (await Promise.all(sources.map((source) => index.recordsOf({ ...source, id })))).flat();
  const open = await index.withPresence(records.filter(({ closed }) => closed === undefined));
  return principalOf(open.filter(isOrphan)) ?? open.at(-1);
}

async function named(context: Context, lookup: OrphanLookup, name: string, wanted: Wanted): Promise<Orphan> {
  const { session, index } = lookup;
  const { namespace: here } = session.cluster;
  const namespace = wanted.fromNamespace ?? here;
  const found = await attempt(() =>
    lookup.require(name, { namespace, presences: ["gone", "unknown", "other-cluster"] }),
  );
  if ("value" in found) return found.value;
  const namesakes = await index.openRecords((record) => answersTo(record, name));
  const homes = new Set(
    namesakes
      .filter(({ presence, source }) => presence !== "present" && source?.kind.role === "instance")
      .map(({ record }) => record.object.namespace ?? ""),
  );
  const adopted = homes.has(namespace)
    ? undefined
    : await adoptedBefore(context, lookup, { name, namespace }, wanted.name);
  if (adopted) return adopted;
  if (found.error instanceof NotFound) {
    found.error.advice.unshift(
      ...[...homes].map((home) => ({
        say: `There is one in namespace ${home}:`,
        run: svcat("adopt", name, "--from-namespace", home, ...inNamespace(here)),
      })),
    );
    found.error.advice.push({
      say: "A service with no record is adopted with --external-id, --class and --plan.",
    });
  }
  throw found.error;
}

/** The record that an earlier run of the same command closed, if what that run made is still there. */
async function adoptedBefore(
  context: Context,
  { session, index }: OrphanLookup,
  old: { name: string; namespace: string },
  newName: string | undefined,
): Promise<Orphan | undefined> {
  const record = (await index.scan()).records.findLast(
    (one) =>
      one.closed?.how === "adopted" && one.object.namespace === old.namespace && answersTo(one, old.name),
  );
  const operators = chosenOperators(context).filter(({ id }) => id === record?.operator);
  if (record === undefined || operators.length === 0) return undefined;
  const { noun: word, name } = record.object;
  const target = { word, name: newName ?? name, namespace: session.cluster.namespace };
  const heir = await findResource(session, operators, target);
  return heir && annotationOf(heir.object, adoptedKey) === "true"
    ? { record, source: heir, presence: "gone" }
    : undefined;
}

async function byHand(
  context: Context,
  place: { namespace: string; name: string },
  given: Omit<AdoptionRequest, "ref">,
): Promise<Adoptee> {
  if (given.className === undefined || given.planName === undefined) {
    throw new UsageError("no orphan has this ID, so it needs both --class and --plan", {
      advice: [{ say: "Name the class and the plan that the broker has the service on." }],
    });
  }
  const installed = await requireInstalled(await context.session(), chosenOperators(context));
  const [source] = sourcesOf(installed, ({ role }) => role === "instance");
  if (source === undefined || installed.length > 1)
    throw whichOperator("this could be adopted by", installed);
  return {
    operator: source.operator,
    request: { ref: { kind: source.kind, ...place }, ...given },
    orphan: undefined,
  };
}
