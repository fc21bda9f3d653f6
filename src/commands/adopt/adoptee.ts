import { inNamespace, svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { checkObjectName } from "../../k8s/names.ts";
import { annotationOf } from "../../k8s/objects.ts";
import { type Adoptee, lostServiceOf } from "../../lifecycle/adopt.ts";
import type { Orphan } from "../../lifecycle/ledger/orphans.ts";
import { findResource, NotFound, requireInstalled, sourcesOf } from "../../lifecycle/locate.ts";
import { type AdoptionRequest, adoptedKey } from "../../operators/keeping.ts";
import type { Context } from "../shared/context.ts";
import { ledgerFor, openRecords, requireOrphan } from "../shared/ledger.ts";
import { chosenOperators, whichOperator } from "../shared/targets.ts";

export interface Wanted {
  fromNamespace?: string;
  name?: string;
  externalId?: string;
  class?: string;
  plan?: string;
  broker?: string;
}

/** Which service is meant, and what its new object is called. */
export async function findAdoptee(context: Context, name: string, wanted: Wanted): Promise<Adoptee> {
  const { namespace } = (await context.session()).cluster;
  const { externalId } = wanted;
  const given = { externalId, className: wanted.class, planName: wanted.plan, brokerName: wanted.broker };
  if (externalId !== undefined) checkObjectName(wanted.name ?? name, "instance");
  const open = await openRecords(context, undefined);
  const orphans = open.filter(({ presence }) => presence !== "present");
  const orphan =
    externalId === undefined
      ? await named(context, name, wanted, orphans)
      : open.findLast(
          ({ source, record }) =>
            source?.kind.role === "instance" && Object.values(record.ids).includes(externalId),
        );
  if (orphan === undefined) return byHand(context, { namespace, name: wanted.name ?? name }, given);

  const { operator, lost } = lostServiceOf(orphan);
  const address = {
    ...lost.address,
    namespace,
    name: wanted.name ?? (externalId === undefined ? lost.address.name : name),
  };
  const { record } = orphan;
  // A service that was let go more than once may have several records.
  const isSameService = ({ record: other }: Orphan): boolean =>
    other.uid === record.uid ||
    (other.operator === record.operator &&
      record.ids.instance_id !== undefined &&
      ["instance_id", "binding_id"].every((key) => other.ids[key] === record.ids[key]));
  return { operator, request: { address, lost, ...given }, orphans: orphans.filter(isSameService) };
}

async function named(context: Context, name: string, wanted: Wanted, everywhere: Orphan[]): Promise<Orphan> {
  const { namespace: here } = (await context.session()).cluster;
  const namespace = wanted.fromNamespace ?? here;
  const found = await attempt(() =>
    requireOrphan(context, name, { namespace, presences: ["gone", "unknown", "other-cluster"] }),
  );
  if ("value" in found) return found.value;
  const namesakes = everywhere.filter(({ record }) => record.object.name === name);
  const homes = new Set(namesakes.map(({ record }) => record.object.namespace ?? ""));
  const adopted = homes.has(namespace)
    ? undefined
    : await adoptedBefore(context, { name, namespace }, wanted.name ?? name);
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
  old: { name: string; namespace: string },
  newName: string,
): Promise<Orphan | undefined> {
  const session = await context.session();
  const record = (await (await ledgerFor(context)).read()).findLast(
    ({ object, closed }) =>
      closed?.how === "adopted" && object.name === old.name && object.namespace === old.namespace,
  );
  const operators = chosenOperators(context).filter(({ id }) => id === record?.operator);
  if (record === undefined || operators.length === 0) return undefined;
  const target = { word: record.object.noun, name: newName, namespace: session.cluster.namespace };
  const heir = await findResource(session, operators, target);
  return heir && annotationOf(heir.object, adoptedKey) === "true"
    ? { record, source: heir, presence: "gone" }
    : undefined;
}

async function byHand(
  context: Context,
  place: { namespace: string; name: string },
  given: Omit<AdoptionRequest, "address">,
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
    request: { address: { kind: source.kind, ...place }, ...given },
    orphans: [],
  };
}
