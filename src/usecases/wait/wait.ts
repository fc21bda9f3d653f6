import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { operatorsFor } from "../../engine/kind-names.ts";
import {
  adviceOnUnreached,
  collectResources,
  findResource,
  isForbidden,
  notFound,
  nounFor,
  pointingToUnreached,
  type ResourceName,
  resolveKinds,
  sourcesOf,
} from "../../engine/locate.ts";
import type { Goal } from "../../engine/wait.ts";
import type { Resource } from "../../operators/operator.ts";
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
  onDone(resource: Resource): void;
  /** A name whose deletion was to be waited for has no object. */
  onAbsent(label: string): void;
}

export async function wait(
  context: UseCaseContext,
  { targets, goal, timeout }: WaitRequest,
  listener: WaitListener,
): Promise<void> {
  const { operators } = context;
  const findNamed = async (target: ResourceName): Promise<Resource[]> => {
    const resource = await findResource(context, operators, target);
    if (resource) return [resource];
    if (goal === "ready") throw await notFound(context, operators, target);
    listener.onAbsent(
      `${nounFor(await operatorsFor(context, operators, target.word), target.word) ?? target.word}/${target.name}`,
    );
    return [];
  };
  const resources = Array.isArray(targets)
    ? (await inParallel(targets, findNamed)).flat()
    : await findSelected(context, targets, goal);
  await waitWithProgress(context, resources, goal, {
    timeout,
    onDone: listener.onDone,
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
      : await resolveKinds(context, operators, word);
  const query = { namespace: allNamespaces ? undefined : cluster.namespace, labelSelector: selector };
  const listing = collectResources(context, sources, query, (resource) => resource);
  const { items, unread } = await pointingToUnreached(context, operators, listing);
  const broken = unread.find((one) => !isForbidden(one));
  if (broken) throw new Failure(`cannot tell what matches the selector ${selector}: ${broken.error.message}`);
  if (items.length > 0) return items;
  const unreached = word === undefined ? await adviceOnUnreached(context, operators) : [];
  // A gate that passes because its selector has a typo is worse than none.
  if (goal === "ready")
    throw new Failure(`nothing matches the selector ${selector}`, {
      advice: [{ say: "Check the labels and the namespace." }, ...unreached],
    });
  context.reporter.notice(`Nothing matches the selector ${selector}.`, unreached);
  return [];
}
