import { inParallel } from "../../base/in-parallel.ts";
import type { HolderIndex } from "../../engine/holders.ts";
import { findNamesakes } from "../../engine/namesakes.ts";
import { createdAt, isTerminating } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { type Finding, findingFor } from "./findings.ts";

/** A new, empty service under an orphan's name looks healthy, as after a chart is uninstalled and installed again. */
export async function namesakeFindings(resources: Resource[], index: HolderIndex): Promise<Finding[]> {
  const instances = resources.filter(
    ({ kind, object }) => kind.role === "instance" && !isTerminating(object),
  );
  const findings = await inParallel(instances, async (resource) =>
    (await findNamesakes(index, resource)).map(({ summary, advice }): Finding => {
      const cause = { code: "orphan-namesake", summary, advice };
      const status = resource.operator.status(resource);
      const age = index.reader.now - (createdAt(resource.object) ?? index.reader.now);
      const affected = [{ resource, status, cause, age, young: false, waitsFor: [] }];
      return { ...findingFor(cause, `${labelFor(resource)}: ${summary}`), affected };
    }),
  );
  return findings.flat();
}
