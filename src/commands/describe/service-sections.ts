import { formatAge } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { objectAt, objectsAt, textAt } from "../../base/values.ts";
import { count } from "../../base/words.ts";
import { formatPrice } from "../../catalog/costs.ts";
import { maskValues, type SecretPaths } from "../../catalog/parameters/secrets.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import { defaultStuckAfter, diagnose } from "../../engine/diagnose.ts";
import { dependentsOf } from "../../engine/relatives.ts";
import { ConnectionError } from "../../k8s/errors.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import { foreignFinalizers } from "../../operators/interface/kinds.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import { formatDeletionPolicy } from "../../operators/interface/retention.ts";
import type { Resource } from "../../operators/operator.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import { secretPathsOf } from "../../operators/shared/parameters/inline-secrets.ts";
import type { Section } from "../../render/details.ts";
import { filled } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import { consultLedger } from "../../usecases/doctor/consult-ledger.ts";
import { findingsOf } from "../../usecases/doctor/findings.ts";
import {
  addOfferings,
  classNameOf,
  planNameOf,
  type Summary,
  serviceTypeOf,
  summarize,
} from "../../usecases/inspect/summaries.ts";
import { describeRetries } from "../../usecases/retry/describe.ts";
import type { Context } from "../cli/context.ts";
import { readCredentials } from "../shared/credentials.ts";
import { holderIndexFor } from "../shared/ledger.ts";
import { findingLines } from "../views/findings.ts";
import { statusCell } from "../views/status-cell.ts";

const dependentTitles: Partial<Record<Role, string>> = { instance: "Bindings", environment: "Instances" };

export async function sectionsFor(
  context: Context,
  resource: Resource,
  showSecrets: boolean,
): Promise<Section[]> {
  const session = await context.session();
  const reader = createCachedReader(session);
  const summary = summarize(resource, false);
  const [details = [], diagnosis, dependents, secret, hidden] = await Promise.all([
    resource.operator.details?.(resource, reader),
    diagnose(resource, reader),
    dependentsSection(context, resource, summary, reader),
    secretSection(context, resource, showSecrets),
    showSecrets ? [] : secretPathsOf(resource, reader),
    addOfferings(session, [summary], "whole"),
  ]);
  const findings = await consultLedger(
    findingsOf([diagnosis], defaultStuckAfter),
    await holderIndexFor(context),
  );
  const { message } = diagnosis.status;
  const isReported = message === undefined || findings.some(({ words }) => words.includes(message));
  const lines = findings.flatMap((finding) =>
    findingLines(context.io, finding, { chains: diagnosis.waitsFor.length > 0 }),
  );
  return [
    {
      fields: [
        ...fieldsOf(resource, summary, isReported ? undefined : readableMessage(message), reader.now),
        ...details,
        ...describeRetries(resource, reader.now),
      ],
    },
    ...(lines.length > 0 ? [{ lines }] : []),
    ...parameterSections(resource, hidden),
    ...dependents,
    ...secret,
  ];
}

function fieldsOf(
  resource: Resource,
  summary: Summary,
  message: string | undefined,
  now: number,
): [string, Cell][] {
  const { operator, kind } = resource;
  const { facts, offering, createdAt } = summary;
  return filled([
    ["Name", summary.name],
    ["Namespace", summary.namespace],
    ["URL", facts.url],
    ["Status", statusCell(summary, now)],
    ["Message", message],
    ["Class", classNameOf(summary)],
    ["Plan", planNameOf(summary)],
    ["Requested plan", offering?.requestedPlanName && `${offering.requestedPlanName} (not in force)`],
    ["Secret", facts.secretName],
    ["Instance", facts.instance?.name],
    ["Type", serviceTypeOf(summary)],
    ["Broker", offering?.brokerName],
    ["Cost", offering ? formatPrice(offering) : ""],
    ["Deletion policy", formatDeletionPolicy(facts.deletionPolicy)],
    ["External ID", facts.externalId],
    ["Kind", `${kind.kind} (${operator.title})`],
    ["Age", createdAt === undefined ? undefined : formatAge(now - createdAt)],
    ["Other finalizers", foreignFinalizers(resource).join(", ")],
  ]);
}

function parameterSections({ kind, object }: Resource, hidden: SecretPaths): Section[] {
  const parameters = objectAt(object, "spec.parameters");
  const sources = objectsAt(object, "spec.parametersFrom").map(
    (source) => `Secret: ${textAt(source, "secretKeyRef.name")}.${textAt(source, "secretKeyRef.key")}`,
  );
  return [
    ...(parameters || kind.noun === "instance" || kind.role === "binding"
      ? [{ title: "Parameters", data: parameters && maskValues(parameters, hidden) }]
      : []),
    ...(sources.length > 0 ? [{ title: "Parameters From", lines: sources }] : []),
  ];
}

async function dependentsSection(
  { io }: Context,
  resource: Resource,
  { namespace }: Summary,
  reader: CachedReader,
): Promise<Section[]> {
  const title = dependentTitles[resource.kind.role];
  if (title === undefined) return [];
  const dependents = await dependentsOf(resource, reader);
  if (dependents === "forbidden") {
    io.warn(`you may not list its ${title.toLowerCase()}, so they are not shown`);
    return [];
  }
  const rows = dependents.map((dependent) => [
    labelFrom(namespace, dependent),
    statusCell(summarize(dependent, false), reader.now),
  ]);
  const table = { headers: ["NAME", "STATUS"], rows };
  if (resource.kind.noun === "instance") return [{ title, table }];
  return rows.length > 0 ? [{ title: "Used by", table }] : [];
}

async function secretSection(context: Context, resource: Resource, showSecrets: boolean): Promise<Section[]> {
  if (resource.operator.facts(resource).secretName === undefined) return [];
  const session = await context.session();
  const outcome = await attempt(() => readCredentials(session, resource));
  if ("error" in outcome) {
    if (!(outcome.error instanceof Failure) || outcome.error instanceof ConnectionError) throw outcome.error;
    return [{ title: "Secret Data", lines: [{ text: outcome.error.message, tone: "quiet" }] }];
  }
  const fields = Object.entries(outcome.value).map(([key, bytes]): [string, Cell] => [
    key,
    showSecrets ? { text: bytes.toString(), verbatim: true } : count(bytes.length, "byte"),
  ]);
  return [{ title: "Secret Data", fields }];
}
