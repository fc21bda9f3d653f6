import { createHash } from "node:crypto";
import { DemoBroker } from "../sandbox/broker/broker.ts";
import { demoCatalog, MYSQL_BASIC_ID, MYSQL_ID } from "../sandbox/broker/catalog.ts";
import { isTrue, setCondition, startOperation } from "../sandbox/controller/status.ts";
import type { Json } from "../sandbox/http.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { eventually } from "../sandbox/waiting.ts";
import { addLabels } from "../sandbox/webhook/mutate.ts";

const PLANS_PER_CLASS = 10;
export const INSTANCES_PER_NAMESPACE = 100;

export interface Size {
  classes: number;
  plans: number;
  instances: number;
}

export function sizeAt(scale: number): Size {
  const classes = Math.ceil(200 * scale);
  return {
    classes,
    plans: classes * PLANS_PER_CLASS,
    instances: Math.ceil(100 * scale) * INSTANCES_PER_NAMESPACE,
  };
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export const namespaceOf = (instance: number): string =>
  `team-${Math.floor(instance / INSTANCES_PER_NAMESPACE)}`;

function guid(seed: string): string {
  return createHash("sha256")
    .update(seed)
    .digest("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

/** Makes any number of objects by copying ones that the controller really wrote, managed fields and all. */
export class Fixtures {
  private constructor(private readonly models: Record<"class" | "plan" | "instance" | "binding", Json>) {}

  /** Leaves the broker registered, with no classes, and the controller paused. */
  static async sample({ api, controller, etcd }: Sandbox): Promise<Fixtures> {
    const catalog = demoCatalog();
    const { properties } = catalog.services[0]?.plans[0].schemas.service_instance.create.parameters ?? {};
    for (let index = 0; index < 12; index++) {
      properties[`option${index}`] = {
        type: "string",
        maxLength: 64,
        description: `Setting ${index} of the database server`,
      };
    }
    const broker = new DemoBroker({ catalog });
    await broker.return();
    const ready = async (kind: string, name: string, spec: Json): Promise<Json> => {
      await api.create(kind, { metadata: { name }, spec });
      return eventually(`${kind} ${name}`, async () => {
        const object = await api.get(kind, name);
        return object && isTrue(object, "Ready") && object;
      });
    };
    await ready("clusterBroker", "acme", { url: broker.url });
    const instance = await ready("instance", "model", {
      clusterServiceClassExternalName: "acme-mysql",
      clusterServicePlanExternalName: "basic",
      parameters: { location: "eastus", storageGB: 20 },
    });
    const binding = await ready("binding", "model", { instanceRef: { name: "model" } });
    const [serviceClass = {}, plan = {}] = [
      await api.get("clusterClass", MYSQL_ID),
      await api.get("clusterPlan", MYSQL_BASIC_ID),
    ];
    await controller.pause();
    await etcd.deleteUnder(
      ...["serviceinstances", "servicebindings", "clusterserviceclasses", "clusterserviceplans"].map(
        (plural) => `servicecatalog.k8s.io/${plural}`,
      ),
    );
    return new Fixtures({ class: serviceClass, plan, instance, binding });
  }

  class(index: number): Json {
    const externalID = guid(`class ${index}`);
    return this.copy("class", { name: externalID }, { externalID, externalName: `service-${index}` });
  }

  plan(index: number): Json {
    const externalID = guid(`plan ${index}`);
    const clusterServiceClassRef = { name: guid(`class ${Math.floor(index / PLANS_PER_CLASS)}`) };
    const externalName = `tier-${index % PLANS_PER_CLASS}`;
    return this.copy("plan", { name: externalID }, { externalID, externalName, clusterServiceClassRef });
  }

  /** Ready. Successive instances use successive plans, so every plan is in use. */
  instance(index: number, { plans }: Size, namespace = namespaceOf(index)): Json {
    const planIndex = index % plans;
    const classIndex = Math.floor(planIndex / PLANS_PER_CLASS);
    const [planId, planName] = [guid(`plan ${planIndex}`), `tier-${planIndex % PLANS_PER_CLASS}`];
    const instance = this.copy(
      "instance",
      { name: `db-${index}`, namespace },
      {
        externalID: guid(`instance ${namespace} ${index}`),
        clusterServiceClassExternalName: `service-${classIndex}`,
        clusterServiceClassRef: { name: guid(`class ${classIndex}`) },
        clusterServicePlanExternalName: planName,
        clusterServicePlanRef: { name: planId },
      },
    );
    const { status } = instance;
    Object.assign(status, {
      userSpecifiedClassName: `ClusterServiceClass/service-${classIndex}`,
      userSpecifiedPlanName: planName,
    });
    Object.assign(status.externalProperties, {
      clusterServicePlanExternalID: planId,
      clusterServicePlanExternalName: planName,
    });
    return instance;
  }

  /** Of the instance with this index, and named like it. */
  binding(index: number): Json {
    const name = `db-${index}`;
    const binding = structuredClone(this.models.binding);
    const uid = guid(`binding ${index}`);
    Object.assign(binding.metadata, { name, namespace: namespaceOf(index), uid, resourceVersion: undefined });
    Object.assign(binding.spec, { instanceRef: { name }, secretName: name, externalID: uid });
    return binding;
  }

  /** Deleted an hour ago, and refused by its broker ever since. */
  stuckInstance(index: number, size: Size, namespace: string): Json {
    const instance = this.instance(index, size, namespace);
    const { metadata, status } = instance;
    metadata.deletionTimestamp = new Date(Date.now() - 3600_000).toISOString().replace(/\.\d+/, "");
    metadata.deletionGracePeriodSeconds = 0;
    status.observedGeneration = ++metadata.generation;
    startOperation(instance, "Deprovision", status.externalProperties);
    setCondition(
      instance,
      "Ready",
      "Unknown",
      "DeprovisionCallFailed",
      "Deprovision call failed; Status: 500",
    );
    return instance;
  }

  private copy(model: keyof Fixtures["models"], metadata: Json, spec: Json): Json {
    const object = structuredClone(this.models[model]);
    Object.assign(object.metadata, metadata, {
      uid: guid(JSON.stringify(metadata)),
      resourceVersion: undefined,
    });
    Object.assign(object.spec, spec);
    addLabels(object);
    return object;
  }
}
