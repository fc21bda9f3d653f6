import { groupBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { type Diagnosis, diagnose } from "../../engine/diagnose.ts";
import { discoverAll } from "../../engine/discover-kinds.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import { type ResourceName, requireInstalled, requireResource, sourcesOf } from "../../engine/locate.ts";
import { webhookOutage } from "../../engine/webhook.ts";
import { isStatusError } from "../../k8s/errors.ts";
import { isTerminating, refOf } from "../../k8s/objects.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { consultLedger, namesakeFindings } from "./consult-ledger.ts";
import { damagedDefaultsFindings } from "./damaged-defaults.ts";
import { type Finding, findingFor, findingsOf } from "./findings.ts";
import { blindSpots, takeInventory } from "./inventory.ts";
import { emptyNamespaceFindings, terminatingAges, terminatingNamespaceFindings } from "./namespaces.ts";
import { sayWhichOperator } from "./which-operator.ts";

export interface DoctorRequest {
  /** Without one, everything in the namespace is examined. */
  target?: Omit<ResourceName, "namespace">;
  /** Undefined means the whole cluster. */
  namespace?: string;
  stuckAfter: number;
  /** The user named the operators, so all that they have is asked about, cluster-scoped resources too. */
  isOperatorChosen: boolean;
}

export interface Examination {
  examined: number;
  /** The kinds and APIs that could not be read. While there are any, nothing may be called healthy. */
  notExamined: string[];
  findings: Finding[];
  /** For how long each namespace of a finding has been terminating, if it is. */
  terminatingNamespaces: Map<string, number>;
}

export async function doctor(context: UseCaseContext, request: DoctorRequest): Promise<Examination> {
  const { target, namespace = context.cluster.namespace, stuckAfter } = request;
  if (target === undefined) return examineAll(context, request);
  const resource = await requireResource(context, context.operators, { ...target, namespace });
  const reader = context.cachedReader();
  return conclude(context, [await diagnose(resource, reader, stuckAfter)], reader, stuckAfter);
}

/** Each kind is listed once, however many objects there are. */
async function examineAll(context: UseCaseContext, request: DoctorRequest): Promise<Examination> {
  const { namespace, stuckAfter } = request;
  const all = await discoverAll(context, context.operators);
  const operators = await requireInstalled(context, all);
  const reader = context.cachedReader({ namespace });
  const [inventory, auditFindings, shared, damagedDefaults] = await Promise.all([
    takeInventory(context, operators, request, reader),
    Promise.all(operators.map((operator) => operator.audit?.(reader, namespace) ?? [])),
    namespace === undefined ? [] : brokenClusterWide(operators, reader, stuckAfter),
    damagedDefaultsFindings(context, operators, namespace),
  ]);
  const { resources } = inventory;
  const blind = blindSpots(inventory, all, request);
  const diagnoses = await inParallel(resources, (resource) => diagnose(resource, reader, stuckAfter));
  const examination = await conclude(context, [...diagnoses, ...shared], reader, stuckAfter);
  const { findings } = examination;
  if (namespace !== undefined && resources.length === 0)
    findings.push(...(await emptyNamespaceFindings(namespace, reader, stuckAfter)));
  findings.push(
    ...blind.findings,
    ...damagedDefaults,
    ...(await terminatingNamespaceFindings(resources, reader)),
    ...auditFindings.flat().map(({ subject, cause }) => findingFor(cause, `${subject}: ${cause.summary}`)),
  );
  findings.sort((one, other) => Number(one.severity === "note") - Number(other.severity === "note"));
  return { ...examination, notExamined: blind.names, findings: sayWhichOperator(findings, resources) };
}

/** What every namespace provisions from. Most users may not read it, which is no news. */
async function brokenClusterWide(
  operators: Operator[],
  reader: CachedReader,
  stuckAfter: number,
): Promise<Diagnosis[]> {
  const sources = sourcesOf(operators, (kind) => !kind.namespaced && !kind.discovered);
  const lists = await inParallel(sources, async (source) =>
    (visible(await reader.all(source.kind, undefined)) ?? []).map((object) => ({ ...source, object })),
  );
  const live = lists.flat().filter(({ object }) => !isTerminating(object));
  const diagnoses = await inParallel(live, (resource) => diagnose(resource, reader, stuckAfter));
  return diagnoses.filter(({ young }) => !young);
}

async function conclude(
  context: UseCaseContext,
  diagnoses: Diagnosis[],
  reader: CachedReader,
  stuckAfter: number,
): Promise<Examination> {
  const index = createHolderIndex(context, context.ledger, context.allOperators);
  const findings = await consultLedger(findingsOf(diagnoses, stuckAfter), index);
  const namesakes = await namesakeFindings(
    diagnoses.map(({ resource }) => resource),
    index,
  );
  const affected = findings.flatMap((finding) => finding.affected.map(({ resource }) => resource));
  const samples = [...groupBy(affected, ({ operator }) => operator).values()].map(([first]) => first);
  const [outages, terminatingNamespaces] = await Promise.all([
    inParallel(samples, (sample) => probeWebhook(context, sample)),
    terminatingAges(affected, reader),
  ]);
  return {
    examined: diagnoses.length,
    notExamined: [],
    findings: [...outages.flat(), ...findings, ...namesakes],
    terminatingNamespaces,
  };
}

/** No object shows that a webhook is down. An empty patch as a server-side dry run does, and stores nothing. */
async function probeWebhook(context: UseCaseContext, { kind, object }: Resource): Promise<Finding[]> {
  const outcome = await attempt(() => context.cluster.patch(refOf(kind, object), {}, { dryRun: true }));
  if ("value" in outcome || !isStatusError(outcome.error, "webhook-down")) return [];
  const { message, details, advice } = await webhookOutage(context, outcome.error);
  return [
    { severity: "problem", code: "webhook-down", summary: message, words: details, advice, affected: [] },
  ];
}
