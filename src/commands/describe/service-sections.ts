import { formatAge } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { objectAt, objectsAt, textAt } from "../../base/values.ts";
import { count } from "../../base/words.ts";
import { formatPrice } from "../../catalog/costs.ts";
import { maskValues } from "../../catalog/parameters/secrets.ts";
import { classNameOf, planNameOf, serviceTypeOf, summarize } from "../../engine/summaries.ts";
import { foreignFinalizers } from "../../operators/interface/kinds.ts";
import { formatDeletionPolicy } from "../../operators/interface/retention.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import { filled, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import { treeLines } from "../../render/tree.ts";
import type { Description } from "../../usecases/describe/services.ts";
import type { Context } from "../cli/context.ts";
import { findingLines } from "../views/findings.ts";
import { statusCell } from "../views/status-cell.ts";
import { eventsSection, workloadsSection } from "./activity-sections.ts";

export function sectionsFor(
  { io, clock }: Context,
  description: Description,
  showSecrets: boolean,
): Section[] {
  const { details, diagnosis, findings, tree } = description;
  const lines = findings.flatMap((finding) =>
    findingLines(io, finding, { chains: !tree && diagnosis.waitsFor.length > 0 }),
  );
  return [
    { fields: [...fieldsOf(description, clock.now()), ...details] },
    ...(tree ? [{ title: "Resources", lines: treeLines([tree]) }] : []),
    ...(lines.length > 0 ? [{ lines }] : []),
    ...parameterSections(description),
    ...dependentsSection(description, clock.now()),
    ...workloadsSection(description),
    ...secretSection(description, showSecrets),
    ...eventsSection(description, clock.now()),
  ];
}

function fieldsOf(
  { resource, summary, diagnosis, findings, history }: Description,
  now: number,
): [string, Cell][] {
  const { message } = diagnosis.status;
  const isReported = message === undefined || findings.some(({ words }) => words.includes(message));
  const { operator, kind } = resource;
  const { facts, offering, createdAt } = summary;
  const requestedPlan = offering?.requestedPlanName ?? facts.requestedPlanName;
  return filled([
    ["Name", summary.name],
    ["Namespace", summary.namespace],
    ["URL", facts.url],
    ["Status", statusCell(summary, now)],
    ["Message", isReported ? undefined : readableMessage(message)],
    ["Class", classNameOf(summary)],
    ["Plan", planNameOf(summary)],
    ["Requested plan", requestedPlan && `${requestedPlan} (not in force)`],
    ["Secret", facts.secretName],
    ["Instance", facts.instance?.name],
    ["Type", serviceTypeOf(summary)],
    ["Broker", offering?.brokerName],
    ["Cost", offering ? formatPrice(offering) : ""],
    ["Deletion policy", formatDeletionPolicy(facts.deletionPolicy)],
    ["External ID", facts.externalId],
    ["Kind", `${kind.kind} (${operator.title})`],
    ["Age", createdAt === undefined ? undefined : formatAge(now - createdAt)],
    ["Created by", history.createdBy],
    ["Created with", history.createdWith],
    ["Other finalizers", foreignFinalizers(resource).join(", ")],
  ]);
}

function parameterSections({ resource: { kind, object }, secretPaths }: Description): Section[] {
  const parameters = objectAt(object, "spec.parameters");
  const sources = objectsAt(object, "spec.parametersFrom").map(
    (source) => `Secret: ${textAt(source, "secretKeyRef.name")}.${textAt(source, "secretKeyRef.key")}`,
  );
  return [
    ...(parameters || kind.noun === "instance" || kind.role === "binding"
      ? [{ title: "Parameters", data: parameters && maskValues({ parameters }, secretPaths).parameters }]
      : []),
    ...(sources.length > 0 ? [{ title: "Parameters From", lines: sources }] : []),
  ];
}

function dependentsSection(
  { summary: { kind, namespace }, dependents }: Description,
  now: number,
): Section[] {
  if (dependents === undefined) return [];
  const rows = dependents.map((dependent) => [
    labelFrom(namespace, dependent),
    statusCell(summarize(dependent, false), now),
  ]);
  const table = { headers: ["NAME", "STATUS"], rows };
  if (kind.noun === "instance") return [{ title: "Bindings", table }];
  return rows.length > 0 ? [{ title: "Used by", table }] : [];
}

function secretSection({ credentials }: Description, showSecrets: boolean): Section[] {
  if (credentials === undefined) return [];
  if (credentials instanceof Failure)
    return [{ title: "Secret Data", lines: [{ text: credentials.message, tone: "quiet" }] }];
  const fields = Object.entries(credentials).map(([key, bytes]): [string, Cell] => [
    key,
    showSecrets ? { text: bytes.toString(), verbatim: true } : count(bytes.length, "byte"),
  ]);
  return [{ title: "Secret Data", fields }];
}
