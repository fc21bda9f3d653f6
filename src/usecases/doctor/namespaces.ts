import { inNamespace, kubectl, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { objectsAt, textAt } from "../../base/values.ts";
import { coreKinds, deletionRequestedAt, isTerminating, namespaceOf } from "../../k8s/objects.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelsFor } from "../../operators/shared/naming.ts";
import type { Finding } from "./findings.ts";

/** For a namespace with no services in it: it may not exist, or be held by something else. */
export async function emptyNamespaceFindings(
  name: string,
  reader: CachedReader,
  stuckAfter: number,
): Promise<Finding[]> {
  if ((await reader.find({ kind: coreKinds.namespace, name })) === undefined) {
    throw new Failure(`the namespace "${name}" does not exist`, {
      advice: [{ say: "See which do:", run: kubectl("get", "namespaces") }],
    });
  }
  const finding = await terminating(name, reader);
  if (finding === undefined) return [];
  const severity = finding.age < stuckAfter ? "note" : "problem";
  const summary = `namespace/${name} is terminating, and no service holds it`;
  return [{ ...finding, severity, code: "namespace-held-by-others", summary }];
}

/** Terminating namespaces whose objects Kubernetes has not got to yet, so that the objects show nothing. */
export async function terminatingNamespaceFindings(
  resources: Resource[],
  reader: CachedReader,
): Promise<Finding[]> {
  const live = groupBy(
    resources.filter(({ object }) => !isTerminating(object)),
    ({ object }) => namespaceOf(object),
  );
  const findings = await inParallel([...live], async ([name, remaining]): Promise<Finding[]> => {
    if (name === undefined) return [];
    const finding = await terminating(name, reader);
    if (finding === undefined) return [];
    const atRisk = {
      say: "Kubernetes deletes them next, with the data of every service that is not retained. To see which are:",
      run: svcat("get", "instances", "-o", "wide", ...inNamespace(name)),
    };
    const hasInstances = remaining.some(({ kind }) => kind.noun === "instance");
    return [
      {
        ...finding,
        severity: "problem",
        code: "namespace-terminating",
        summary: `namespace/${name} is terminating, and is still held by ${labelsFor(remaining)}`,
        advice: [...(hasInstances ? [atRisk] : []), ...finding.advice],
      },
    ];
  });
  return findings.flat();
}

/** For how long each namespace of these objects has been terminating, if it is. */
export async function terminatingAges(
  resources: Resource[],
  reader: CachedReader,
): Promise<Map<string, number>> {
  const names = new Set(resources.flatMap(({ object }) => namespaceOf(object) ?? []));
  const ages = new Map<string, number>();
  await inParallel([...names], async (name) => {
    const finding = await terminating(name, reader);
    if (finding) ages.set(name, finding.age);
  });
  return ages;
}

async function terminating(
  name: string,
  reader: CachedReader,
): Promise<(Pick<Finding, "words" | "advice" | "affected"> & { age: number }) | undefined> {
  const namespace = visible(await reader.find({ kind: coreKinds.namespace, name }));
  const since = deletionRequestedAt(namespace ?? {});
  if (since === undefined) return undefined;
  return {
    words: objectsAt(namespace, "status.conditions")
      .filter(({ status }) => status === "True")
      .flatMap((condition) => textAt(condition, "message") ?? []),
    advice: [{ say: "See what it still waits for:", run: kubectl("describe", "namespace", name) }],
    age: reader.now - since,
    affected: [],
  };
}
