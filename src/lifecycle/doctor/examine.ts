import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { isRefusal } from "../../k8s/errors.ts";
import {
  addressOf,
  coreKinds,
  deletionRequestedAt,
  isTerminating,
  namespaceOf,
  qualifiedPlural,
} from "../../k8s/objects.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import { createSurvey, type Survey, visible } from "../../operators/survey.ts";
import { type Diagnosis, diagnose } from "../diagnose.ts";
import type { HolderIndex } from "../holders.ts";
import { requireInstalled, sourcesOf } from "../locate.ts";
import { webhookOutage } from "../webhook.ts";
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
  patience: number,
  index: HolderIndex,
): Promise<Examination> {
  const survey = createSurvey(session);
  return conclude(session, [await diagnose(resource, survey, patience)], survey, patience, index);
}

/** Each kind is listed once, however many objects there are. An undefined namespace means the whole cluster. */
export async function examineAll(
  session: Session,
  chosen: Operator[],
  namespace: string | undefined,
  patience: number,
  index: HolderIndex,
): Promise<Examination> {
  const operators = await requireInstalled(session, chosen);
  const survey = createSurvey(session, { namespace });
  const [resources, remarks, shared] = await Promise.all([
    everythingIn(session, operators, namespace, survey),
    Promise.all(operators.map((operator) => operator.audit?.(survey, namespace) ?? [])),
    namespace === undefined ? [] : brokenClusterWide(operators, survey, patience),
  ]);
  const diagnoses = await inParallel(resources, (resource) => diagnose(resource, survey, patience));
  const examination = await conclude(session, [...diagnoses, ...shared], survey, patience, index);
  const { findings } = examination;
  if (namespace !== undefined && resources.length === 0)
    findings.push(...(await emptyNamespace(namespace, survey, patience)));
  findings.push(
    ...(await unsweptNamespaces(resources, survey)),
    ...remarks.flat().map(({ subject, cause }) => findingFor(cause, `${subject}: ${cause.summary}`)),
  );
  findings.sort((one, other) => Number(one.severity === "note") - Number(other.severity === "note"));
  return { ...examination, findings: sayWhichOperator(findings, resources) };
}

/** What every namespace provisions from. Most users may not read it, which is no news. */
async function brokenClusterWide(
  operators: Operator[],
  survey: Survey,
  patience: number,
): Promise<Diagnosis[]> {
  const sources = sourcesOf(operators, (kind) => !kind.namespaced);
  const lists = await inParallel(sources, async (source) =>
    (visible(await survey.all(source.kind, undefined)) ?? []).map((object) => ({ ...source, object })),
  );
  const live = lists.flat().filter(({ object }) => !isTerminating(object));
  const diagnoses = await inParallel(live, (resource) => diagnose(resource, survey, patience));
  return diagnoses.filter(({ young }) => !young);
}

async function everythingIn(
  session: Session,
  operators: Operator[],
  namespace: string | undefined,
  survey: Survey,
): Promise<Resource[]> {
  const sources = sourcesOf(operators, (kind) => kind.namespaced || namespace === undefined);
  const lists = await Promise.all(sources.map(({ kind }) => survey.all(kind, namespace)));
  const hidden = sources
    .filter((_, index) => lists[index] === "hidden")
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
  survey: Survey,
  patience: number,
  index: HolderIndex,
): Promise<Examination> {
  const findings = await consultLedger(findingsOf(diagnoses, patience), index);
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
        visible(await survey.find({ kind: coreKinds.namespace, name })) ?? {},
      );
      return since === undefined ? [] : [[name, survey.now - since]];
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
  const outcome = await attempt(() => session.cluster.patch(addressOf(kind, object), {}, { dryRun: true }));
  if ("value" in outcome || !isRefusal(outcome.error, "webhook-down")) return [];
  const { message, details, advice } = await webhookOutage(session, outcome.error);
  return [
    { severity: "problem", code: "webhook-down", summary: message, words: details, advice, affected: [] },
  ];
}
