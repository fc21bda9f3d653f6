import { groupBy } from "../base/group-by.ts";
import { createdAt, deletionRequestedAt, type KubeObject, nameOf, namespaceOf } from "../k8s/objects.ts";
import type { Facts, Offering, OfferingExtent } from "../operators/interface/describe.ts";
import type { Status } from "../operators/interface/status.ts";
import type { Resource } from "../operators/operator.ts";
import type { Source } from "./locate.ts";
import type { Session } from "./session.ts";

/** What a row of a listing needs, which is a small part of its object. */
export interface Summary extends Source {
  name: string;
  namespace: string | undefined;
  createdAt: number | undefined;
  deletionRequestedAt: number | undefined;
  status: Omit<Status, "message">;
  facts: Facts;
  /** Today's catalog entry, once `addOfferings` has run. */
  offering?: Offering;
  object?: KubeObject;
}

export function summarize(resource: Resource, keepObject: boolean): Summary {
  const { operator, kind, object } = resource;
  const { phase, reason } = operator.status(resource);
  return {
    operator,
    kind,
    name: nameOf(object),
    namespace: namespaceOf(object),
    createdAt: createdAt(object),
    deletionRequestedAt: deletionRequestedAt(object),
    status: { phase, reason },
    facts: operator.facts(resource),
    offering: undefined,
    object: keepObject ? object : undefined,
  };
}

export async function addOfferings(
  session: Session,
  summaries: Summary[],
  extent: OfferingExtent,
): Promise<void> {
  await Promise.all(
    [...groupBy(summaries, ({ operator }) => operator)].map(async ([operator, group]) => {
      const refs = group.flatMap(({ facts }) => facts.offering ?? []);
      const lookUp = refs.length > 0 ? await operator.offerings?.(refs, session, extent) : undefined;
      for (const summary of group)
        summary.offering = summary.facts.offering && lookUp?.(summary.facts.offering);
    }),
  );
}

export function classNameOf({ offering, facts }: Summary): string {
  return offering?.className ?? facts.className ?? "";
}

export function planNameOf({ offering, facts }: Summary): string {
  return offering?.planName ?? facts.planName ?? "";
}

/** The type that was asked for comes first: a plain tag is declared nowhere else. */
export function serviceTypeOf({ offering, facts }: Summary): string {
  return facts.serviceType ?? offering?.serviceType ?? "";
}

export function brokerNameOf({ offering, facts }: Summary): string {
  return offering?.brokerName ?? facts.brokerName ?? "";
}
