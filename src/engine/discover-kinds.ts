import { memoize } from "../base/memoize.ts";
import type { Cluster } from "../k8s/cluster.ts";
import { qualifiedPlural } from "../k8s/objects.ts";
import type { ServiceKind } from "../operators/interface/kinds.ts";
import type { Operator } from "../operators/operator.ts";
import type { Session } from "./session.ts";

const answers = new WeakMap<Cluster, (operator: Operator) => Promise<Operator>>();

/**
 * The operator with the kinds that it has on this cluster; the same object each time. Until this is asked, such
 * an operator has no kinds, so a command that does not ask neither reaches it nor pays for it.
 */
export function discoverKinds(session: Session, operator: Operator): Promise<Operator> {
  const answer = answers.get(session.cluster) ?? memoize((each: Operator) => discover(session, each));
  answers.set(session.cluster, answer);
  return answer(operator);
}

export function discoverAll(session: Session, operators: Operator[]): Promise<Operator[]> {
  return Promise.all(operators.map((operator) => discoverKinds(session, operator)));
}

/** Kinds are compared by identity, so one that was read from a catalog gives way to the one that discovery gave. */
export function ownKind({ kinds }: Operator, kind: ServiceKind): ServiceKind {
  return kinds.find((each) => qualifiedPlural(each) === qualifiedPlural(kind)) ?? kind;
}

/** Those that seem to be installed, and whose kinds nobody has asked for. */
export async function undiscovered({ cluster }: Session, operators: Operator[]): Promise<Operator[]> {
  const served = [...(await cluster.servedApis())];
  return operators.filter(({ matcher }) => matcher?.apis(served).length);
}

async function discover({ cluster, reporter }: Session, operator: Operator): Promise<Operator> {
  const { matcher, ...known } = operator;
  if (matcher === undefined) return operator;
  const apis = matcher.apis([...(await cluster.servedApis())]);
  if (apis.length === 0) return { ...known, failedApis: [] };
  const { resources, failures } = await cluster.discover(apis);
  // One broken API must not keep an administrator from the others.
  for (const [api, why] of failures) reporter.warn(`the kinds of ${api} are left out: ${why}`);
  const kinds = new Map<string, ServiceKind>();
  const byName = memoize(
    () => new Map([...kinds.values()].map((kind) => [`${kind.group}/${kind.kind}`, kind])),
  );
  const sibling: ServiceKind["sibling"] = ({ apiVersion, kind }) =>
    byName().get(`${apiVersion.split("/")[0]}/${kind}`);
  // The server lists a group's preferred version first.
  for (const resource of resources) {
    const kind = kinds.has(qualifiedPlural(resource)) ? undefined : matcher.match(resource);
    if (kind) kinds.set(qualifiedPlural(resource), withFullName({ ...kind, sibling }));
  }
  return { ...known, kinds: [...kinds.values()], failedApis: [...failures.keys()] };
}

/** As kubectl prints it. A short name would change its meaning when another provider is installed. */
function withFullName(kind: ServiceKind): ServiceKind {
  const singular = kind.kind.toLowerCase();
  return {
    ...kind,
    noun: `${singular}.${kind.group}`,
    aliases: [qualifiedPlural(kind), singular, kind.plural, ...kind.aliases],
    discovered: true,
  };
}
