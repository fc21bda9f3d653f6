import { test as base, expect } from "vitest";
import { defineKind } from "../../../../sandbox/api/kinds.ts";
import { Aws } from "../../../../sandbox/operators/ack/aws.ts";
import { ackController } from "../../../../sandbox/operators/ack/definition.ts";
import { ACK_CRDS, SQS_QUEUE } from "../../../../sandbox/operators/ack/kinds.ts";
import { memorySqs, type Sqs } from "../../../../sandbox/operators/ack/memory.ts";
import { startMoto } from "../../../../sandbox/operators/ack/moto.ts";
import { binaryOf } from "../../../../sandbox/operators/harness/definition.ts";
import { startSandbox } from "../../../../sandbox/sandbox.ts";
import { World } from "../../../support/test-world.ts";
import { deletions, given, install } from "../support.ts";

// The kinds of Config Connector and Azure Service Operator, which cannot be run here.
export const SQL_INSTANCE = defineKind("sql.cnrm.cloud.google.com/v1beta1", "SQLInstance", true);
export const CONNECTOR = defineKind("core.cnrm.cloud.google.com/v1beta1", "ConfigConnector", false);
export const CONTEXT = defineKind("core.cnrm.cloud.google.com/v1beta1", "ConfigConnectorContext", true);
export const AZURE_QUEUE = defineKind("storage.azure.com/v1api20230101", "Queue", true);
/** An ACK kind without tags, and without a controller. */
export const ALIAS = defineKind("kms.services.k8s.aws/v1alpha1", "Alias", true);
export const CLOUD_CRDS = [ACK_CRDS, { kinds: [SQL_INSTANCE, CONNECTOR, CONTEXT, AZURE_QUEUE, ALIAS] }];

let moto: Promise<Sqs> | undefined;

export async function startAck(world: World) {
  if (binaryOf("ack")) moto ??= startMoto(world.sandbox.workspace);
  const aws = await new Aws((await moto) ?? memorySqs()).start();
  world.onCleanUp(() => aws.stop());
  return install(world, ackController(aws), aws);
}

/** Ready, and with a message in it, so that an empty namesake cannot pass for it. */
export async function givenQueue(world: World, { platform }, name, metadata = {}) {
  const queue = await given(world, SQS_QUEUE, name, { queueName: name }, metadata);
  await platform.send(name);
  return queue;
}

/** An object with what its controller would have written. */
export async function givenReported(world: World, kind, name, status, metadata = {}) {
  await world.api.create(kind, { metadata: { name, ...metadata }, spec: {} });
  return world.api.patchStatus(kind, name, { status }, metadata);
}

/** Nothing runs pods here, so it has none available. */
export function givenDeployment(world: World, service: string) {
  const labels = { "app.kubernetes.io/name": `${service}-chart` };
  const template = { metadata: { labels }, spec: { containers: [{ name: "controller", image: "ack" }] } };
  const spec = { selector: { matchLabels: labels }, template };
  return world.api.create(DEPLOYMENT, { metadata: { name: `ack-${service}`, labels }, spec });
}

export const DEPLOYMENT = defineKind("apps/v1", "Deployment", true);

/** A kind in two versions, with an object, whose conversion webhook is gone. It is removed when the test ends. */
export async function givenBrokenKind(world: World) {
  const kind = defineKind("sns.services.k8s.aws/v1alpha1", "Topic", true);
  const [name, crd] = ["topics.sns.services.k8s.aws", "customResourceDefinition"];
  const schema = { openAPIV3Schema: { type: "object" } };
  const versions = ["v1alpha1", "v1"].map((name) => ({ name, served: true, storage: name !== "v1", schema }));
  const names = { kind: "Topic", plural: "topics" };
  const spec = { group: "sns.services.k8s.aws", scope: "Namespaced", names, versions };
  await world.api.create(crd, { metadata: { name }, spec });
  const works = (request) => request.then(Boolean, () => false);
  await expect.poll(() => works(world.api.create(kind, { metadata: { name: "news" } }))).toBe(true);
  const clientConfig = { service: { namespace: world.namespace, name: "gone" } };
  const webhook = { conversionReviewVersions: ["v1"], clientConfig };
  await world.api.patch(crd, name, { spec: { conversion: { strategy: "Webhook", webhook } } });
  world.onCleanUp(async () => {
    await world.api.patch(crd, name, { spec: { conversion: { strategy: "None", webhook: null } } });
    await world.api.delete(crd, name);
    await world.untilGone(crd, name);
  });
  await expect
    .poll(() => works(world.api.list({ ...kind, apiVersion: "sns.services.k8s.aws/v1" })))
    .toBe(false);
}

/** An aggregated API whose server is gone. It is removed when the test ends. */
export async function givenFailingApi(world: World) {
  const kind = defineKind("apiregistration.k8s.io/v1", "APIService", false);
  const [group, service] = ["metrics.example.com", { namespace: world.namespace, name: "gone" }];
  const spec = { group, version: "v1", service, groupPriorityMinimum: 1, versionPriority: 1 };
  const { metadata } = await world.api.create(kind, { metadata: { name: `v1.${group}` }, spec });
  const isListed = async () =>
    (await world.api.request("GET", "/apis")).groups.some(({ name }) => name === group);
  world.onCleanUp(async () => {
    await world.api.delete(kind, metadata.name);
    await expect.poll(isListed).toBe(false);
  });
  await expect.poll(isListed).toBe(true);
}

// A sandbox of their own, so that no other test meets these kinds. It ends with the worker.
let sandbox: ReturnType<typeof startSandbox> | undefined;

export const test = base.extend<{ world: World; ack: Awaited<ReturnType<typeof startAck>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  world: async ({}, use) => {
    sandbox ??= startSandbox(undefined, CLOUD_CRDS);
    const world = await World.open(await sandbox);
    await use(world);
    await world.close();
  },
  // A deletion that the test did not take with `deletions` fails it.
  ack: async ({ world }, use) => {
    const ack = await startAck(world);
    world.onCleanUp(() => expect(deletions(ack)).toEqual([]));
    await use(ack);
  },
});
