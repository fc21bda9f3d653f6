// Which operator a portable manifest goes to. Were it to change between two releases, Helm would delete the service.

import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { memoize, memoizeByValue } from "../../base/memoize.ts";
import { UnknownName } from "../../catalog/lookup.ts";
import { namesNoService, type PlanQuery } from "../../catalog/selection.ts";
import { discoverAll, ownKind } from "../../engine/discover-kinds.ts";
import { installedOperators, requireInstalled, whichOperator } from "../../engine/locate.ts";
import { annotationOf, type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { Subject } from "../../operators/interface/kinds.ts";
import { visible } from "../../operators/interface/reader.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { instanceNameIn, portableQueryIn, resolvedKey } from "../../operators/shared/catalog/portable.ts";
import { operatorsOffering } from "../catalog/offering-operators.ts";
import type { UseCaseContext } from "../context.ts";

type Role = "instance" | "binding";
type Dispatch = (
  role: Role,
  manifest: KubeObject,
) => Promise<{ resource: Resource; isNew: boolean } | undefined>;

/** Give it the instances first. */
export function createDispatcher(
  context: UseCaseContext,
  manifests: KubeObject[],
  validate: boolean,
): Dispatch {
  const able = context.allOperators.filter(({ resolving }) => !isUnsupported(resolving));
  const resolverOf = memoize((id: string) => {
    const { resolving } = context.allOperators.find((operator) => operator.id === id) as Operator;
    return supported(resolving).createResolver(manifests, validate, context);
  });
  const isChosen = ({ id }: Operator): boolean => context.operators.some((operator) => operator.id === id);
  const findInstalled = memoize(async () => {
    const installed = await installedOperators(context, await discoverAll(context, able));
    if (installed.some(isChosen)) return installed;
    const [first] = await requireInstalled(context, context.operators);
    supported((first as Operator).resolving);
    return installed;
  });
  const byInstance = new Map<string, Operator>();

  /** Beside the default operator, another's object counts only if it was made of a portable manifest. */
  async function holderOf(role: Role, namespace: string, name: string): Promise<Operator | undefined> {
    const find = async ({ id }: Operator): Promise<Subject | undefined> =>
      visible(await resolverOf(id).findLive(role, namespace, name));
    // Its reader caches, so the likeliest operator's answer is there by the time that discovery ends.
    const [installed] = await Promise.all([findInstalled(), attempt(() => find(able[0] as Operator))]);
    const found = await Promise.all(installed.map(find));
    const isAlone = installed.filter(isChosen).length === 1;
    const holders = installed.filter((operator, index) => {
      const object = found[index]?.object;
      return (
        object && (operator.isDefault || annotationOf(object, resolvedKey) || (isAlone && isChosen(operator)))
      );
    });
    const [holder, ...others] = holders.filter(isChosen);
    if (holder && others.length > 0) throw whichOperator("it exists under", [holder, ...others]);
    if (holder || holders[0] === undefined) return holder;
    throw new Failure(
      `it exists under ${holders[0].title}, and an upgrade to another operator would delete that service`,
      {
        advice: [{ say: "Leave out --operator, or give the manifest another name." }],
      },
    );
  }

  const offering = memoizeByValue(async (query: PlanQuery, namespace: string): Promise<Operator> => {
    const candidates = (await findInstalled()).filter(isChosen);
    const preferred = candidates.find(({ isDefault }) => isDefault);
    if (candidates.length === 1 || namesNoService(query)) return preferred ?? (candidates[0] as Operator);
    if (preferred && !context.wantsAllOperators) {
      const outcome =
        query.type === undefined
          ? undefined
          : await attempt(() => operatorsOffering(context, [preferred], namespace, query));
      if (!(outcome && "error" in outcome && outcome.error instanceof UnknownName)) return preferred;
    }
    const [only, ...others] = (await operatorsOffering(context, candidates, namespace, query)) as [
      Operator,
      ...Operator[],
    ];
    if (others.length > 0) throw whichOperator("it could be provisioned by", [only, ...others]);
    return only;
  });

  async function operatorFor(role: Role, manifest: KubeObject, namespace: string): Promise<Operator> {
    if (role === "instance")
      return (
        (await holderOf(role, namespace, nameOf(manifest))) ?? offering(portableQueryIn(manifest), namespace)
      );
    const instanceName = instanceNameIn(manifest);
    const known =
      byInstance.get(`${namespace}/${instanceName}`) ?? (await holderOf("instance", namespace, instanceName));
    if (known) return known;
    // The instance may have been made by `provision`.
    const candidates = (await findInstalled()).filter(isChosen);
    const found = await Promise.all(
      candidates.map(({ id }) => resolverOf(id).findLive("instance", namespace, instanceName)),
    );
    const holders = candidates.filter((_, index) => visible(found[index]));
    const preferred = holders.length === 0 ? candidates.filter(({ isDefault }) => isDefault) : holders;
    const [only, ...others] = (preferred.length > 0 ? preferred : candidates) as [Operator, ...Operator[]];
    if (others.length > 0) throw whichOperator("its instance could be one of", [only, ...others]);
    return only;
  }

  /** A refusal would stop every release of a user who has no business with the other operator. */
  async function warnOfUnseen(chosen: Operator, role: Role, namespace: string, name: string): Promise<void> {
    for (const { id, title } of await findInstalled()) {
      if (id === chosen.id || (await resolverOf(id).findLive(role, namespace, name)) !== "forbidden")
        continue;
      context.reporter.warn(
        `you may not read all ${role}s of ${title} in namespace ${namespace}: if this release has one there, an upgrade would delete it`,
        [{ say: `Ask for that right, or make sure that the release is not on ${title}.` }],
      );
    }
  }

  return async (role, manifest) => {
    const [namespace, name] = [namespaceOf(manifest) ?? context.cluster.namespace, nameOf(manifest)];
    const operator = await operatorFor(role, manifest, namespace);
    if (role === "instance") byInstance.set(`${namespace}/${name}`, operator);
    const resolver = resolverOf(operator.id);
    const subject = await resolver[role](manifest);
    if (subject === undefined) return undefined;
    const resource = { operator, kind: ownKind(operator, subject.kind), object: subject.object };
    const isNew = (await resolver.findLive(role, namespace, name)) === undefined;
    if (isNew) await warnOfUnseen(operator, role, namespace, name);
    return { resource, isNew };
  };
}
