// What `doctor` examines, and what it could not.

import { kubectl } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { acrossKinds, attempt } from "../../base/in-parallel.ts";
import { briefListOf, count } from "../../base/words.ts";
import { isFailureOfKind, sourcesOf, type Unread } from "../../engine/locate.ts";
import { qualifiedPlural } from "../../k8s/objects.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { type Finding, findingFor } from "./findings.ts";

interface Extent {
  namespace?: string;
  isOperatorChosen: boolean;
}

export interface Inventory {
  resources: Resource[];
  forbidden: ServiceKind[];
  broken: Unread[];
}

export async function takeInventory(
  { reporter }: UseCaseContext,
  operators: Operator[],
  { namespace, isOperatorChosen }: Extent,
  reader: CachedReader,
): Promise<Inventory> {
  const isInReach = ({ namespaced, discovered = false }: ServiceKind): boolean =>
    namespaced || namespace === undefined || (discovered && isOperatorChosen);
  const sources = sourcesOf(operators, isInReach);
  const beyond = sourcesOf(operators, (kind) => kind.discovered === true && !isInReach(kind));
  if (beyond.length > 0) reporter.notice("Cluster-scoped resources are examined under -A or --operator.");

  const [forbidden, broken]: [Set<ServiceKind>, Unread[]] = [new Set(), []];
  const lists = await acrossKinds(sources, async (source) => {
    const { kind } = source;
    const listed = await attempt(() => reader.all(kind, namespace));
    if ("error" in listed) {
      if (!isFailureOfKind(listed.error, kind)) throw listed.error;
      broken.push({ kind, error: listed.error });
    } else if (listed.value === "forbidden") forbidden.add(kind);
    else return listed.value.map((object) => ({ ...source, object }));
    return [];
  });
  if (sources.length > 0 && forbidden.size === sources.length) {
    const where = namespace === undefined ? "all namespaces" : `namespace "${namespace}"`;
    throw new Failure(`you may not list any services in ${where}`, {
      advice: [{ say: "Name a namespace of your own with -n, or one object." }],
    });
  }
  const inOrder = sources.map(({ kind }) => kind).filter((kind) => forbidden.has(kind));
  if (inOrder.length > 0) {
    const names = inOrder.map(qualifiedPlural);
    const listed = inOrder.some(({ discovered }) => discovered) ? briefListOf(names) : names.join(", ");
    reporter.warn(`not examined, because you may not list them: ${listed}`);
  }
  return { resources: lists.flat(), forbidden: inOrder, broken };
}

/**
 * What is broken is a problem in itself. A missing right is one only for a user who asked about that operator:
 * a developer's `doctor` must not start to fail because someone has installed a provider.
 */
export function blindSpots(
  { forbidden, broken }: Inventory,
  operators: Operator[],
  { isOperatorChosen }: Extent,
): { names: string[]; findings: Finding[] } {
  const apis = [...new Set(operators.flatMap(({ failedApis = [] }) => failedApis))];
  const denied = isOperatorChosen ? forbidden.filter(({ discovered }) => discovered) : [];
  return {
    names: [...[...forbidden, ...broken.map(({ kind }) => kind)].map(qualifiedPlural).sort(), ...apis],
    findings: [
      ...[...groupBy(broken, ({ kind }) => kind.group).values()].map(brokenKinds),
      ...apis.map(unavailableApi),
      ...(denied.length > 0 ? [forbiddenKinds(denied)] : []),
    ],
  };
}

function brokenKinds(group: [Unread, ...Unread[]]): Finding {
  const [{ kind, error }] = group;
  const names = briefListOf(group.map((one) => qualifiedPlural(one.kind)).sort());
  const summary = `${names} cannot be listed, so neither examined nor deleted with a namespace`;
  const say = "If the message names a conversion webhook, restore the pod behind it. See which it is:";
  const run = kubectl("get", "crd", qualifiedPlural(kind), "-o", "jsonpath={.spec.conversion}");
  return findingFor(
    { code: "kind-unreadable", summary, words: error.message, advice: [{ say, run }] },
    summary,
  );
}

function unavailableApi(api: string): Finding {
  const summary = `the API ${api} does not answer, so its kinds were not examined, and no namespace can finish terminating`;
  const run = kubectl("describe", "apiservice", api.split("/").reverse().join("."));
  return findingFor(
    { code: "api-unavailable", summary, advice: [{ say: "See why it fails:", run }] },
    summary,
  );
}

function forbiddenKinds(kinds: ServiceKind[]): Finding {
  const summary = `you may not list ${count(kinds.length, "kind")}, so trouble there would go unseen`;
  const advice = [{ say: "Ask for the right to list them, or name one object." }];
  return findingFor({ code: "kind-forbidden", summary, advice }, summary);
}
