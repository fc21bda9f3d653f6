import { svcat } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { inParallel } from "../base/in-parallel.ts";
import { memoize } from "../base/memoize.ts";
import type { Session } from "../engine/session.ts";
import type { Access } from "../k8s/cluster.ts";
import { qualifiedPlural } from "../k8s/objects.ts";

function describeAccess({ verb, kind, subresource, namespace }: Access): string {
  const place = namespace === undefined ? "" : ` in namespace ${namespace}`;
  return `${verb} ${qualifiedPlural(kind)}${subresource ? `/${subresource}` : ""}${place}`;
}

/** Returns a check that throws unless the user has all the rights. Each is asked for once. */
export function rightsCheck({ cluster }: Session, role: string): (rights: Access[]) => Promise<void> {
  const asked = new Map<string, Access>();
  const can = memoize((words: string) => cluster.can(asked.get(words) as Access));
  return async (rights) => {
    for (const right of rights) asked.set(describeAccess(right), right);
    const needed = [...new Set(rights.map(describeAccess))];
    const answers = await inParallel(needed, (words) => can(words));
    const details = needed.filter((_, index) => !answers[index]);
    if (details.length === 0) return;
    throw new Failure("you lack rights that it needs", {
      details,
      advice: [{ say: `The role ${role} has them:`, run: svcat("manifests", "rbac") }],
    });
  };
}
