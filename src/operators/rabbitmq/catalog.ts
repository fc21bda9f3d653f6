// A broker is a RabbitmqCluster. Each offers queues, whose plans are their types, and vhosts.

import { objectAt, textAt } from "../../base/values.ts";
import type { OfferedClass } from "../../catalog/offered.ts";
import { namesNoService } from "../../catalog/selection.ts";
import { type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { CatalogProvider, LiveBroker } from "../interface/catalog-provider.ts";
import type { ServiceKind } from "../interface/kinds.ts";
import type { PlanNaming } from "../interface/plan-naming.ts";
import { visible } from "../interface/reader.ts";
import { admits, brokerOf } from "./broker.ts";
import { clusterKind, queueKind, vhostKind } from "./kinds.ts";
import { rulesFor, settingsOf, vhostPlan } from "./parameters.ts";

function offer(kind: ServiceKind, description: string, plans: Record<string, string>): OfferedClass {
  const { schema } = rulesFor(kind);
  const schemas = { create: schema, update: { ...schema, properties: settingsOf(kind).changeable } };
  return {
    id: kind.noun,
    name: kind.noun,
    description,
    tags: [`ServiceType=${kind.noun}`, "rabbitmq"],
    bindable: true,
    planUpdatable: false,
    plans: Object.entries(plans).map(([name, about]) => ({
      id: `${kind.noun}-${name}`,
      name,
      description: about,
      tags: [],
      free: true,
      costs: [],
      schemas,
    })),
  };
}

async function fetch(): Promise<OfferedClass[]> {
  return [
    offer(queueKind, "A RabbitMQ queue", {
      classic: "On one node",
      quorum: "Replicated, for messages that must not be lost",
      stream: "A replicated log that can be read again",
    }),
    offer(vhostKind, "A RabbitMQ virtual host", {
      [vhostPlan]: "With its own queues, exchanges and permissions",
    }),
  ];
}

/** As `--rabbitmq-cluster` takes it: another namespace's is NAMESPACE/NAME. */
function brokerName(cluster: { namespace?: string; name: string }, from: string | undefined): string {
  return cluster.namespace === from ? cluster.name : `${cluster.namespace}/${cluster.name}`;
}

/** A broker that only a connection Secret describes is used on request. */
const bySecret = "secret:";

function clusterNamed(given: string, from: string): { namespace: string; name: string } {
  const slash = given.indexOf("/");
  return { namespace: slash < 0 ? from : given.slice(0, slash), name: given.slice(slash + 1) };
}

export const provider: CatalogProvider = {
  isBuiltIn: true,

  /** A namespace with no cluster of its own is offered those that admit it. */
  async findBrokers({ namespace, names }, reader) {
    const broker = (cluster: KubeObject, serves = namespaceOf(cluster)): LiveBroker => ({
      name: brokerName({ namespace: namespaceOf(cluster), name: nameOf(cluster) }, serves),
      namespace: serves,
      fetch,
    });
    const listed = await reader.all(clusterKind, namespace);
    const brokers = (visible(listed) ?? []).map((cluster) => broker(cluster));
    if (namespace === undefined) {
      // Such a name is the same from every namespace but the cluster's own.
      const shared = names.filter((name) => name.includes("/"));
      brokers.push(...shared.map((name) => ({ name, isOnRequest: true, fetch })));
      return { brokers, isComplete: listed !== "forbidden" };
    }

    if (brokers.length === 0) {
      const others = visible(await reader.all(clusterKind, undefined)) ?? [];
      brokers.push(
        ...others.filter((each) => admits(each, namespace)).map((each) => broker(each, namespace)),
      );
    }
    for (const name of names.filter((each) => !brokers.some((known) => known.name === each))) {
      if (
        name.startsWith(bySecret) ||
        (await reader.find({ kind: clusterKind, ...clusterNamed(name, namespace) }))
      )
        brokers.push({ name, namespace, isOnRequest: true, fetch });
    }
    return { brokers, isComplete: listed !== "forbidden" };
  },
};

export const planNaming: PlanNaming = {
  planFields: ["type", "rabbitmqClusterReference"],
  planIsOptional: true,
  kindOf: (plan) => (plan.class.name === queueKind.noun ? queueKind : vhostKind),
  parametersOf: (instance) => objectAt(instance, "spec"),

  queryOf(request) {
    const { flags, namespace } = request;
    const [prefix, given] = flags["connection-secret"]
      ? [bySecret, flags["connection-secret"]]
      : ["", flags["rabbitmq-cluster"]];
    return {
      class: namesNoService(request) && Object.keys(flags).length > 0 ? queueKind.noun : undefined,
      broker: given && prefix + brokerName(clusterNamed(given, namespace), namespace),
    };
  },

  queryIn({ kind, object }) {
    const broker = brokerOf(object);
    const name = brokerName(broker, namespaceOf(object));
    return {
      class: kind.noun,
      plan: kind === queueKind ? textAt(object, "spec.type") : vhostPlan,
      broker: broker.kind === clusterKind ? name : bySecret + name,
    };
  },

  requestFor: ({ class: { name: className }, name, broker }) => ({
    class: className,
    plan: name,
    flags: broker.startsWith(bySecret)
      ? { "connection-secret": broker.slice(bySecret.length) }
      : { "rabbitmq-cluster": broker },
  }),
};
