import { inNamespace, svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { type HolderIndex, isOrphan, primaryOrphanOf } from "../../engine/holders.ts";
import { answersTo } from "../../engine/ledger/orphan-names.ts";
import { type Orphan, requireLostService } from "../../engine/ledger/orphans.ts";
import { isFromNamespace } from "../../engine/ledger/record.ts";
import { findResource, NotFound, requireInstalled, sourcesOf, whichOperator } from "../../engine/locate.ts";
import { checkObjectName } from "../../k8s/names.ts";
import { annotationOf } from "../../k8s/objects.ts";
import { type AdoptionRequest, adoptedKey } from "../../operators/interface/adoption.ts";
import type { Operator } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { requireOrphan } from "../find-orphan.ts";

export interface AdopteeQuery {
  /** The orphan's name or, with an external ID, the new object's. */
  name: string;
  fromNamespace?: string;
  newName?: string;
  /** What the user says of the service. It wins over the record. */
  given: Omit<AdoptionRequest, "ref" | "lost" | "formerUids">;
}

export interface Adoptee {
  operator: Operator;
  request: AdoptionRequest;
  /** Undefined for a service that has no open record. */
  orphan?: Orphan;
}

/** Which service is meant, and what its new object is called. */
export async function findAdoptee(
  context: UseCaseContext,
  index: HolderIndex,
  query: AdopteeQuery,
): Promise<Adoptee> {
  const { namespace } = context.cluster;
  const { newName, given } = query;
  const { externalId } = given;
  if (externalId !== undefined) checkObjectName(newName ?? query.name, "instance");
  const orphan = await (externalId === undefined
    ? byName(context, index, query)
    : byId(context, index, externalId));
  if (orphan === undefined) return withoutRecord(context, { namespace, name: newName ?? query.name }, given);

  const { operator, lost } = requireLostService(orphan);
  const name = newName ?? (externalId === undefined ? lost.ref.name : query.name);
  const request = {
    ref: { ...lost.ref, namespace: lost.ref.kind.namespaced ? namespace : undefined, name },
    lost,
    ...given,
  };
  return { operator, request, orphan: orphan.record.closed ? undefined : orphan };
}

async function byId(context: UseCaseContext, index: HolderIndex, id: string): Promise<Orphan | undefined> {
  const sources = sourcesOf(context.operators, ({ role }) => role === "instance");
  const records = (await Promise.all(sources.map((source) => index.recordsOf({ ...source, id })))).flat();
  const open = await index.withPresence(records.filter(({ closed }) => closed === undefined));
  return primaryOrphanOf(open.filter(isOrphan)) ?? open.at(-1);
}

async function byName(context: UseCaseContext, index: HolderIndex, query: AdopteeQuery): Promise<Orphan> {
  const { namespace: here } = context.cluster;
  const { name, newName, fromNamespace: namespace = here } = query;
  const found = await attempt(() =>
    requireOrphan(context, index, name, { namespace, presences: ["gone", "unknown", "other-cluster"] }),
  );
  if ("value" in found) return found.value;
  const namesakes = await index.openRecords((record) => answersTo(record, name, context.allOperators));
  const homes = new Set(
    namesakes
      .filter(({ presence, source }) => presence !== "present" && source?.kind.role === "instance")
      .map(({ record }) => record.object.namespace ?? namespace),
  );
  const adopted = homes.has(namespace)
    ? undefined
    : await adoptedBefore(context, index, { name, namespace }, newName);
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
  context: UseCaseContext,
  index: HolderIndex,
  old: { name: string; namespace: string },
  newName: string | undefined,
): Promise<Orphan | undefined> {
  const record = (await index.scan()).records.findLast(
    (one) =>
      one.closed?.how === "adopted" &&
      isFromNamespace(one, old.namespace) &&
      answersTo(one, old.name, context.allOperators),
  );
  const operators = context.operators.filter(({ id }) => id === record?.operator);
  if (record === undefined || operators.length === 0) return undefined;
  const { noun: word, name } = record.object;
  const target = { word, name: newName ?? name, namespace: context.cluster.namespace };
  const adopted = await findResource(context, operators, target);
  return adopted && annotationOf(adopted.object, adoptedKey) === "true"
    ? { record, source: adopted, presence: "gone" }
    : undefined;
}

async function withoutRecord(
  context: UseCaseContext,
  place: { namespace: string; name: string },
  given: AdopteeQuery["given"],
): Promise<Adoptee> {
  if (given.className === undefined || given.planName === undefined) {
    throw new UsageError("no orphan has this ID, so it needs both --class and --plan", {
      advice: [{ say: "Name the class and the plan that the broker has the service on." }],
    });
  }
  const installed = await requireInstalled(context, context.operators);
  const [source] = sourcesOf(installed, ({ role }) => role === "instance");
  if (source === undefined || installed.length > 1)
    throw whichOperator("this could be adopted by", installed);
  return { operator: source.operator, request: { ref: { kind: source.kind, ...place }, ...given } };
}
