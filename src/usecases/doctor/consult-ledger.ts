import { svcat } from "../../base/advice.ts";
import { distinctBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { isRetained } from "../../engine/delete.ts";
import { rootOf } from "../../engine/diagnose.ts";
import {
  activeHolders,
  describeHolder,
  describeHolders,
  describeUnchecked,
  type HolderIndex,
  isHeld,
  isOrphan,
  serviceOf,
} from "../../engine/holders.ts";
import { findNamesakes } from "../../engine/namesakes.ts";
import { createdAt, isTerminating, uidOf } from "../../k8s/objects.ts";
import type { Cause } from "../../operators/interface/diagnosis.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { abandonAdvice } from "../../operators/shared/deletion-advice.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { type Finding, findingFor } from "./findings.ts";
import { isBeingDeleted } from "./last-resort.ts";

/** Amends each finding's advice by what is recorded, and by who else holds its services. Reads only if it must. */
export function consultLedger(findings: Finding[], index: HolderIndex): Promise<Finding[]> {
  return Promise.all(
    findings.map(async (finding) => protectSharedServices(await recall(finding, index), index)),
  );
}

async function recall(finding: Finding, index: HolderIndex): Promise<Finding> {
  const [first] = finding.affected;
  const cause = first && rootOf(first).cause;
  if (cause?.recall === undefined) return finding;
  const { records } = await index.scan();
  // Anyone may submit a record, and so name a broker of their own.
  const trusted = records.filter(({ unverified }) => !unverified);
  return { ...finding, advice: cause.recall(trusted) ?? finding.advice };
}

/** Whatever helps a deletion along also deletes the service for everyone else who holds it. */
async function protectSharedServices(finding: Finding, index: HolderIndex): Promise<Finding> {
  const toBeDeleted = finding.affected.flatMap((trouble): Resource[] => {
    const { resource, cause } = trouble;
    const goes = resource.kind.role === "instance" && isBeingDeleted(resource);
    return [goes ? resource : undefined, cause.destroys, rootOf(trouble).cause.destroys].flatMap(
      (instance) => (instance ? [{ ...instance, operator: resource.operator }] : []),
    );
  });
  const distinct = distinctBy(toBeDeleted, ({ object }) => uidOf(object));
  const answers = await Promise.all(
    distinct
      .filter((instance) => !isRetained(instance))
      .map(async (instance) => ({ instance, others: activeHolders(await index.othersOf(instance)) })),
  );
  const shared = answers.filter(({ others }) => isHeld(others));
  if (shared.length === 0) {
    const advisesDeletion = finding.affected.some((trouble) => rootOf(trouble).cause.destroys);
    const unchecked = answers.map(({ others }) => describeUnchecked(others)).find(Boolean);
    if (!advisesDeletion || unchecked === undefined) return finding;
    return { ...finding, advice: [...finding.advice, { say: `Take care: ${unchecked}.` }] };
  }
  const advice = shared.map(({ instance, others }) =>
    abandonAdvice(
      instance,
      `Do not let ${labelFor(instance)} be deleted: its service is also held by ${describeHolders(others)}. Let go of it first:`,
    ),
  );
  return { ...finding, severity: "problem", advice, lastResorts: [] };
}

/** A new, empty service under an orphan's name looks healthy, as after a chart is uninstalled and installed again. */
export async function namesakeFindings(resources: Resource[], index: HolderIndex): Promise<Finding[]> {
  const instances = resources.filter(
    ({ kind, object }) => kind.role === "instance" && !isTerminating(object),
  );
  const findings = await inParallel(instances, async (resource) => {
    const namesakes = (await findNamesakes(index, resource)).map(
      ({ summary, advice }): Cause => ({ code: "orphan-namesake", summary, advice }),
    );
    return [...namesakes, ...(await takenOver(resource, index))].map((cause): Finding => {
      const status = resource.operator.status(resource);
      const age = index.reader.now - (createdAt(resource.object) ?? index.reader.now);
      const affected = [{ resource, status, cause, age, young: false, waitsFor: [] }];
      return { ...findingFor(cause, `${labelFor(resource)}: ${cause.summary}`), affected };
    });
  });
  return findings.flat();
}

/** A cloud's controller takes whatever has the name that it is given, and deletes that with the object. */
async function takenOver(resource: Resource, index: HolderIndex): Promise<Cause[]> {
  const service = resource.kind.discovered && !isRetained(resource) ? serviceOf(resource) : undefined;
  if (service === undefined || resource.operator.holding.isPurging?.(resource)) return [];
  const open = (await index.recordsOf(service)).filter(({ closed }) => !closed);
  const orphan = (await index.withPresence(open)).find(isOrphan);
  if (orphan === undefined) return [];
  const summary = `it has taken over the service of ${describeHolder(orphan)}, and deleting it would destroy that`;
  const run = svcat("set", "deletion-policy", ...argumentsFor(resource), "retain");
  const advice = isUnsupported(resource.operator.retention) ? [] : [{ say: "To keep the service:", run }];
  return [{ code: "orphan-taken-over", summary, advice }];
}
