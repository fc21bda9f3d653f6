import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { isRetained } from "../../engine/delete.ts";
import { operatorsFor } from "../../engine/kind-names.ts";
import {
  adviceOnUnreached,
  collectResources,
  findResource,
  isForbidden,
  type Listing,
  notFound,
  nounFor,
  pointingToUnreached,
  type ResourceName,
  resolveKinds,
  sourcesOf,
} from "../../engine/locate.ts";
import type { Goal } from "../../engine/wait.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFrom } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { waitWithProgress } from "./wait-with-progress.ts";

interface Selection extends Required<Pick<ResourceName, "accepts">> {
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
    onDone(resource, isFinal) {
      listener.onDone(resource);
      if (goal === "deleted") noteWhatIsLeft(context, resource, isFinal);
    },
  });
}

/** The wait is for the object, as kubectl's is, and "deleted" is easily taken to mean the service too. */
function noteWhatIsLeft({ cluster, reporter }: UseCaseContext, last: Resource, isFinal?: boolean): void {
  const label = labelFrom(cluster.namespace, last);
  const unfinished = isFinal ? last.operator.unfinishedDeletion?.(last) : undefined;
  if (isRetained(last))
    reporter.notice(`${label} was retained or abandoned, so its service was not deleted.`);
  else if (unfinished) reporter.notice(`${label} is gone, but its service may remain: ${unfinished.why}.`);
}

async function findSelected(
  context: UseCaseContext,
  { selector, word, allNamespaces, accepts }: Selection,
  goal: Goal,
): Promise<Resource[]> {
  const { cluster, operators } = context;
  const sources =
    word === undefined
      ? sourcesOf(operators, ({ role }) => role !== "broker" && role !== "environment")
      : await resolveKinds(context, operators, word);
  const query = { namespace: allNamespaces ? undefined : cluster.namespace, labelSelector: selector };
  const scoped = sources.filter(({ kind }) => accepts(kind));
  const list = (): Promise<Listing<Resource>> =>
    collectResources(context, scoped, query, (resource) => resource);
  const isRuledOut = sources.length > 0 && scoped.length === 0;
  const { items, unread } = isRuledOut
    ? { items: [], unread: [] }
    : await pointingToUnreached(context, operators, list());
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
