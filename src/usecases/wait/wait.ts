import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import {
  collectResources,
  findResource,
  notFound,
  nounFor,
  type ResourceName,
  sourcesFor,
  sourcesOf,
} from "../../engine/locate.ts";
import type { Goal } from "../../engine/wait.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { waitWithProgress } from "./wait-with-progress.ts";

interface Selection {
  selector: string;
  /** The kind. By default, all but brokers and environments. */
  word?: string;
  allNamespaces: boolean;
}

export interface WaitRequest {
  targets: ResourceName[] | Selection;
  goal: Goal;
  timeout: number;
}

export interface WaitListener {
  onDone(label: string): void;
  /** A name whose deletion was to be waited for has no object. */
  onAbsent(label: string): void;
}

export async function wait(
  context: UseCaseContext,
  { targets, goal, timeout }: WaitRequest,
  listener: WaitListener,
): Promise<void> {
  const { cluster, operators } = context;
  const findNamed = async (target: ResourceName): Promise<Resource[]> => {
    const resource = await findResource(context, operators, target);
    if (resource) return [resource];
    if (goal === "ready") throw await notFound(context, operators, target);
    listener.onAbsent(`${nounFor(operators, target.word)}/${target.name}`);
    return [];
  };
  const resources = Array.isArray(targets)
    ? (await inParallel(targets, findNamed)).flat()
    : await findSelected(context, targets, goal);
  await waitWithProgress(context, resources, goal, {
    timeout,
    onDone: (resource) => listener.onDone(labelFrom(cluster.namespace, resource)),
  });
}

async function findSelected(
  context: UseCaseContext,
  { selector, word, allNamespaces }: Selection,
  goal: Goal,
): Promise<Resource[]> {
  const { cluster, operators } = context;
  const sources =
    word === undefined
      ? sourcesOf(operators, ({ role }) => role !== "broker" && role !== "environment")
      : sourcesFor(operators, word);
  const query = { namespace: allNamespaces ? undefined : cluster.namespace, labelSelector: selector };
  const { items } = await collectResources(context, sources, query, (resource) => resource);
  if (items.length > 0) return items;
  // A gate that passes because its selector has a typo is worse than none.
  if (goal === "ready")
    throw new Failure(`nothing matches the selector ${selector}`, {
      advice: [{ say: "Check the labels and the namespace." }],
    });
  context.reporter.notice(`Nothing matches the selector ${selector}.`);
  return [];
}
