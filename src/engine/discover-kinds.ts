import { messageOf } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { attempt, inParallel } from "../base/in-parallel.ts";
import { qualifiedPlural } from "../k8s/objects.ts";
import type { Operator } from "../operators/operator.ts";
import type { Session } from "./session.ts";

/** The operator with the kinds that it has on this cluster. One with a fixed list costs no request. */
export async function discoverKinds({ cluster, reporter }: Session, operator: Operator): Promise<Operator> {
  const { matcher, ...known } = operator;
  if (matcher === undefined) return operator;
  const found = await inParallel(matcher.apis([...(await cluster.servedApis())]), async (api) => {
    const listed = await attempt(() => cluster.apiResources(api));
    if ("value" in listed) return listed.value.flatMap((resource) => matcher.match(resource) ?? []);
    // One broken API must not keep an administrator from the others.
    reporter.warn(`the kinds of ${api} are left out: ${messageOf(listed.error)}`);
    return [];
  });
  // The server lists a group's preferred version first.
  const versions = groupBy(found.flat(), qualifiedPlural).values();
  return { ...known, kinds: [...versions].map(([preferred]) => ({ ...preferred, discovered: true })) };
}
