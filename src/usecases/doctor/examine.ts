import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import { type Diagnosis, diagnose } from "../../engine/diagnose.ts";
import type { HolderIndex } from "../../engine/holders.ts";
import { requireInstalled, sourcesOf } from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import { webhookOutage } from "../../engine/webhook.ts";
import { isStatusError } from "../../k8s/errors.ts";
import {
  coreKinds,
  deletionRequestedAt,
  isTerminating,
  namespaceOf,
  qualifiedPlural,
  refOf,
} from "../../k8s/objects.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { consultLedger } from "./consult-ledger.ts";
import { type Finding, findingFor, findingsOf } from "./findings.ts";
import { namesakeFindings } from "./namesakes.ts";
import { emptyNamespace, unsweptNamespaces } from "./namespaces.ts";
import { sayWhichOperator } from "./which-operator.ts";

export interface Examination {
  examined: number;
  findings: Finding[];
  /** For how long each namespace of a finding has been terminating, if it is. */
  terminatingNamespaces: Map<string, number>;
}

export async function examineObject(
  session: Session,
  resource: Resource,
  stuckAfter: number,
  index: HolderIndex,
): Promise<Examination> {
  const reader = createCachedReader(session);
  return conclude(session, [await diagnose(resource, reader, stuckAfter)], reader, stuckAfter, index);
}

/** Each kind is listed once, however many objects there are. An undefined namespace means the whole cluster. */
export async function examineAll(
  session: Session,
  chosen: Operator[],
  namespace: string | undefined,
  stuckAfter: number,
  index: HolderIndex,
): Promise<Examination> {
  const operators = await requireInstalled(session, chosen);
  const reader = createCachedReader(session, { namespace });
  const [resources, auditFindings, shared] = await Promise.all([
    everythingIn(session, operators, namespace, reader),
    Promise.all(operators.map((operator) => operator.audit?.(reader, namespace) ?? [])),
    namespace === undefined ? [] : brokenClusterWide(operators, reader, stuckAfter),
  ]);
  const diagnoses = await inParallel(resources, (resource) => diagnose(resource, reader, stuckAfter));
  const examination = await conclude(session, [...diagnoses, ...shared], reader, stuckAfter, index);
  const { findings } = examination;
  if (namespace !== undefined && resources.length === 0)
    findings.push(...(await emptyNamespace(namespace, reader, stuckAfter)));
  findings.push(
    ...(await unsweptNamespaces(resources, reader)),
    ...auditFindings.flat().map(({ subject, cause }) => findingFor(cause, `${subject}: ${cause.summary}`)),
  );
  findings.sort((one, other) => Number(one.severity === "note") - Number(other.severity === "note"));
  return { ...examination, findings: sayWhichOperator(findings, resources) };
}

/** What every namespace provisions from. Most users may not read it, which is no news. */
async function brokenClusterWide(
  operators: Operator[],
  reader: CachedReader,
  stuckAfter: number,
): Promise<Diagnosis[]> {
  const sources = sourcesOf(operators, (kind) => !kind.namespaced);
  const lists = await inParallel(sources, async (source) =>
    (visible(await reader.all(source.kind, undefined)) ?? []).map((object) => ({ ...source, object })),
  );
  const live = lists.flat().filter(({ object }) => !isTerminating(object));
  const diagnoses = await inParallel(live, (resource) => diagnose(resource, reader, stuckAfter));
  return diagnoses.filter(({ young }) => !young);
}

async function everythingIn(
  session: Session,
  operators: Operator[],
  namespace: string | undefined,
  reader: CachedReader,
): Promise<Resource[]> {
  const sources = sourcesOf(operators, (kind) => kind.namespaced || namespace === undefined);
  const lists = await Promise.all(sources.map(({ kind }) => reader.all(kind, namespace)));
  const hidden = sources
    .filter((_, index) => lists[index] === "forbidden")
    .map(({ kind }) => qualifiedPlural(kind));
  if (hidden.length === sources.length) {
    throw new Failure(
      `you may not list any services in ${namespace === undefined ? "all namespaces" : `namespace "${namespace}"`}`,
      {
        advice: [{ say: "Name a namespace of your own with -n, or one object." }],
      },
    );
  }
  if (hidden.length > 0)
    session.reporter.warn(`not examined, because you may not list them: ${hidden.join(", ")}`);
  return sources.flatMap((source, index) =>
    (visible(lists[index]) ?? []).map((object) => ({ ...source, object })),
  );
}

async function conclude(
  session: Session,
  diagnoses: Diagnosis[],
  reader: CachedReader,
  stuckAfter: number,
  index: HolderIndex,
): Promise<Examination> {
  const findings = await consultLedger(findingsOf(diagnoses, stuckAfter), index);
  const namesakes = await namesakeFindings(
    diagnoses.map(({ resource }) => resource),
    index,
  );
  const affected = findings.flatMap((finding) => finding.affected.map(({ resource }) => resource));
  const namespaces = new Set(affected.flatMap(({ object }) => namespaceOf(object) ?? []));
  const [outages, ages] = await Promise.all([
    Promise.all(
      [...groupBy(affected, ({ operator }) => operator).values()].map(([sample]) =>
        probeWebhook(session, sample),
      ),
    ),
    inParallel([...namespaces], async (name): Promise<[string, number][]> => {
      const since = deletionRequestedAt(
        visible(await reader.find({ kind: coreKinds.namespace, name })) ?? {},
      );
      return since === undefined ? [] : [[name, reader.now - since]];
    }),
  ]);
  return {
    examined: diagnoses.length,
    findings: [...outages.flat(), ...findings, ...namesakes],
    terminatingNamespaces: new Map(ages.flat()),
  };
}

/** No object shows that a webhook is down. An empty patch as a server-side dry run does, and stores nothing. */
async function probeWebhook(session: Session, { kind, object }: Resource): Promise<Finding[]> {
  const outcome = await attempt(() => session.cluster.patch(refOf(kind, object), {}, { dryRun: true }));
  if ("value" in outcome || !isStatusError(outcome.error, "webhook-down")) return [];
  const { message, details, advice } = await webhookOutage(session, outcome.error);
  return [
    { severity: "problem", code: "webhook-down", summary: message, words: details, advice, affected: [] },
  ];
}
