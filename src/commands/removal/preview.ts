import { svcat } from "../../base/advice.ts";
import { formatAge } from "../../base/duration.ts";
import { withoutCredentials } from "../../base/url.ts";
import { count } from "../../base/words.ts";
import { formatCosts, monthlyTotals } from "../../catalog/costs.ts";
import type { Cluster } from "../../k8s/cluster.ts";
import { isTerminating, namespaceOf } from "../../k8s/objects.ts";
import type { Candidate } from "../../lifecycle/abandon/plan.ts";
import { defaultPatience } from "../../lifecycle/diagnose.ts";
import { findingsOf } from "../../lifecycle/doctor/findings.ts";
import { labelFor, labelsFor, removalOf } from "../../operators/naming.ts";
import { renderDetails, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import type { Io } from "../../terminal/io.ts";
import { findingLines } from "../shared/findings-view.ts";

const mostFindings = 5;

const warning = [
  "WARNING: ABANDONING IS FOR ADMINISTRATORS ONLY, AND CANNOT BE UNDONE.",
  "THE BROKER IS NOT TOLD. IT KEEPS THE SERVICE AND ITS CREDENTIALS, AND MAY GO ON CHARGING FOR THEM.",
];

/** Where, what, why it is stuck, the gentler way out, and the warning: last, so that it is next to the question. */
export async function showPreview(
  io: Io,
  cluster: Cluster,
  candidates: Candidate[],
  { patience = defaultPatience, keepSecrets }: { patience?: number; keepSecrets: boolean },
): Promise<void> {
  const findings = findingsOf(
    candidates.map(({ diagnosis }) => diagnosis),
    patience,
  );
  const totals = formatCosts(monthlyTotals(candidates.flatMap(({ record }) => record.costs)));
  const cautions = [...new Set(candidates.flatMap((candidate) => candidate.cautions))];
  if (!keepSecrets) cautions.push(...lostSecrets(candidates));
  const sections: Section[] = [
    {
      fields: [
        ["Context", cluster.contextName ?? "none"],
        ["Server", withoutCredentials(cluster.server)],
      ],
    },
    { table: { headers: ["NAMESPACE", "OBJECT", "STATE", "BROKER", "COST"], rows: candidates.map(rowOf) } },
    ...findings
      .slice(0, mostFindings)
      .map((finding) => ({ lines: findingLines(io, finding, { chains: false, lastResort: false }) })),
    {
      lines:
        findings.length > mostFindings
          ? [`and ${count(findings.length - mostFindings, "more cause")}, which doctor shows`]
          : [],
    },
    { lines: gentlerWay(io, candidates) },
    { lines: cautions.map((text) => ({ text, tone: "pending" })) },
    {
      lines: [...warning, ...(totals ? [`THAT IS ${totals.toUpperCase()}.`] : [])].map((text) => ({
        text,
        tone: "alarm",
      })),
    },
  ];
  io.tellRendered(await renderDetails(sections, io.stderr));
}

function rowOf({ resource, diagnosis, record }: Candidate): Cell[] {
  const { age, status } = diagnosis;
  const state = isTerminating(resource.object)
    ? `terminating for ${formatAge(age)} (${status.reason})`
    : status.reason;
  return [
    namespaceOf(resource.object) ?? "",
    labelFor(resource),
    state,
    record.broker?.name ?? "",
    formatCosts(record.costs),
  ];
}

/** Pods may be using the Secret of an object that is not even being deleted. */
function lostSecrets(candidates: Candidate[]): string[] {
  const owners = candidates
    .filter(
      ({ diagnosis }) =>
        diagnosis.status.phase === "ready" && diagnosis.cause?.code !== "secret-has-other-owner",
    )
    .map(({ resource }) => resource)
    .filter((resource) => resource.operator.facts(resource).secretName !== undefined);
  if (owners.length === 0) return [];
  return [`This also deletes the Secret of ${labelsFor(owners)}. Add --keep-secret if pods still need it.`];
}

function gentlerWay(io: Io, candidates: Candidate[]): Cell[] {
  const healthy = candidates.find(
    ({ diagnosis, resource }) =>
      diagnosis.young && !isTerminating(resource.object) && resource.kind.role !== "environment",
  );
  if (healthy === undefined) return [];
  return [
    `${labelFor(healthy.resource)} is not stuck. The ordinary way to remove it is:`,
    `  ${io.spell(svcat(...removalOf(healthy.resource)))}`,
  ];
}
