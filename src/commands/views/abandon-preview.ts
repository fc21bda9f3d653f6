import { svcat } from "../../base/advice.ts";
import { formatAge } from "../../base/duration.ts";
import { count } from "../../base/words.ts";
import { formatPrice } from "../../catalog/costs.ts";
import { formatTotal } from "../../catalog/estimate.ts";
import { distinctServices } from "../../engine/holders.ts";
import type { Cluster } from "../../k8s/cluster.ts";
import { controllerOf, isTerminating, namespaceOf } from "../../k8s/objects.ts";
import { labelFor, removalOf } from "../../operators/shared/naming.ts";
import { renderDetails, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import type { Io } from "../../terminal/io.ts";
import type { AbandonPreview } from "../../usecases/abandon/abandon.ts";
import type { Candidate } from "../../usecases/abandon/plan.ts";
import { showConsequences } from "../../usecases/confirm-consequences.ts";
import { findingLines } from "./findings.ts";
import { clusterSection } from "./sections.ts";

const mostFindings = 5;

const warning = [
  "WARNING: ABANDONING IS FOR ADMINISTRATORS ONLY, AND CANNOT BE UNDONE.",
  "THE BROKER IS NOT TOLD. IT KEEPS THE SERVICE AND ITS CREDENTIALS, AND MAY GO ON CHARGING FOR THEM.",
];

/** Where, what, why it is stuck, the gentler way out, and the warning: last, so that it is next to the question. */
export async function showAbandonPreview(
  io: Io,
  cluster: Cluster,
  { candidates, findings, consequences }: AbandonPreview,
): Promise<void> {
  const sections: Section[] = [
    clusterSection(cluster),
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
  ];
  io.tellRendered(`${await renderDetails(sections, io.stderr)}\n`);
  showConsequences(io, consequences);
  // A composite has the price of all that is beneath it.
  const instances = candidates.filter(
    ({ resource, parent }) => resource.kind.role === "instance" && !parent?.parts,
  );
  const total = formatTotal(
    distinctServices(instances, ({ resource }) => resource).map(({ record }) => record),
  );
  for (const line of [...warning, ...(total ? [`THE COST IS ${total.toUpperCase()}.`] : [])])
    io.tell(line, "alarm");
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
    formatPrice(record),
  ];
}

function gentlerWay(io: Io, candidates: Candidate[]): Cell[] {
  const uids = new Set<unknown>(candidates.map(({ record }) => record.uid));
  // A part is removed through its owner. An unbind would let the deletion of its instance go ahead.
  const healthy = candidates.find(
    ({ diagnosis, parent, resource: { kind, object } }) =>
      diagnosis.young &&
      !isTerminating(object) &&
      !(kind.role === "binding" && parent && isTerminating(parent.resource.object)) &&
      kind.role !== "environment" &&
      !uids.has(controllerOf(object)?.uid),
  );
  if (healthy === undefined) return [];
  return [
    `${labelFor(healthy.resource)} is not stuck. The ordinary way to remove it is:`,
    `  ${io.formatCommand(svcat(...removalOf(healthy.resource)))}`,
  ];
}
