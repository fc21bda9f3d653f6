import { expect } from "vitest";
import { SQS_QUEUE } from "../../../../sandbox/operators/ack/kinds.ts";
import { fails, LATER, refuses, succeeds, svcat } from "../support.ts";
import {
  AZURE_QUEUE,
  CONNECTOR,
  CONTEXT,
  givenBrokenKind,
  givenFailingApi,
  givenReported,
  SQL_INSTANCE,
  test,
} from "./fixture.ts";

const AWS = "queue.sqs.services.k8s.aws/jobs";
const AZURE = "queue.storage.azure.com/jobs";
const GOOGLE = "sqlinstance.sql.cnrm.cloud.google.com/db";

const ready = (condition = {}, observedGeneration = 1) => ({
  observedGeneration,
  conditions: [{ type: "Ready", status: "True", observedGeneration, ...condition }],
});

async function givenOneOfEach(world) {
  const labels = { app: "shop" };
  await world.api.create(SQS_QUEUE, { metadata: { name: "jobs", labels }, spec: { queueName: "jobs" } });
  await world.api.patchStatus(SQS_QUEUE, "jobs", {
    conditions: [{ type: "ACK.ResourceSynced", status: "True" }],
  });
  await givenReported(world, AZURE_QUEUE, "jobs", ready(), {
    finalizers: ["serviceoperator.azure.com/finalizer"],
  });
  await givenReported(world, SQL_INSTANCE, "db", ready(), {
    finalizers: ["cnrm.cloud.google.com/finalizer"],
  });
}

test("kinds answer to their names, and old command lines keep their meaning and their cost", {
  tags: ["long"],
}, async ({ world }) => {
  await Promise.all([givenOneOfEach(world), world.registerBroker().then(() => world.givenInstance("db"))]);
  const names = async (line) => (await succeeds(world, `${line} -o name`)).trim().split("\n");
  expect(await names("get resources -A")).toEqual([AWS, GOOGLE, AZURE]);
  expect(await names("get resources --operator aso")).toEqual([AZURE]);
  expect(await names("get resources -l app=shop")).toEqual([AWS]);
  for (const line of [
    `get ${AWS}`,
    "get queues.sqs",
    "get Queue.sqs jobs",
    "describe queues.v1alpha1.sqs.services.k8s.aws/jobs",
    "get resource queue/jobs --operator ack",
  ])
    expect(await names(line)).toEqual([AWS]);
  expect(await names("describe sqlinstance/db")).toEqual([GOOGLE]);
  expect(await fails(world, "describe resource queue/jobs")).toContain(`${AWS} ${AZURE}`);
  expect(await fails(world, "wait sqlinstanse/db", 2)).toContain("Did you mean sqlinstance?");
  expect(await fails(world, "get sqlinstances", 2)).toContain("unknown command");

  expect(await refuses(world, "deprovision queue/jobs")).toMatch(
    /topology-operator is not installed.*--operator ack/,
  );
  expect(await refuses(world, `deregister ${AWS}`)).toContain("not found");
  expect(await fails(world, `get bindings ${AWS}`, 2)).toContain("is no binding");
  expect(await names("get instances")).toEqual(["instance/db"]);
  expect(await names("get instances --operator all")).toEqual(["instance/db", AWS, GOOGLE, AZURE]);
  expect(await fails(world, "wait -l app=shop")).toMatch(/nothing matches.*--operator ack/);
  for (const line of ["wait -l app=shop --operator all", "wait queues.sqs -l app=shop"])
    expect(await succeeds(world, line)).toBe(`${AWS} is ready\n`);

  const proxy = await world.proxy();
  for (const line of [
    "get instances -A",
    "describe instance db",
    "wait db",
    "marketplace",
    "get orphans",
    "retry --all",
    "deprovision db --abandon --dry-run",
    "deprovision --abandon --stuck -A -y",
  ])
    await succeeds(world, line, { kubeconfig: proxy.kubeconfig });
  const isCloud = ({ path, headers }) => /aws|google|azure/.test(path) || /apidiscovery/.test(headers.accept);
  expect(proxy.requests.filter(isCloud).map(({ url }) => url)).toEqual([]);

  const env = { SVCAT_COMPLETION_TIMEOUT: "30s" };
  const complete = async (...words) => (await world.svcat(["__complete", ...words], { env })).stdout;
  expect(
    await Promise.all([
      complete("describe", "sqli"),
      complete("deprovision", "queue.sqs/"),
      complete("wait", "queue.st"),
    ]),
  ).toEqual([
    "sqlinstance.sql.cnrm.cloud.google.com/\n:6\n",
    "queue.sqs/jobs\n:4\n",
    "queue.storage.azure.com/\n:6\n",
  ]);
});

test("what cannot be read costs one line, and is never called healthy", async ({ world }) => {
  await givenOneOfEach(world);
  const printed = async (line) => JSON.parse(await succeeds(world, `manifests ${line} -o json`)).items;
  expect(JSON.stringify(await printed("rbac"))).not.toMatch(/aws|google|azure/);
  for (const item of await printed("guard --operator all"))
    await world.api.request("POST", `${world.api.path(item.kind)}?dryRun=All`, item);
  const [{ rules }] = await printed("rbac --operator all");
  const verbsOn = (group) => rules.find(({ apiGroups }) => apiGroups[0] === group).verbs;
  expect([verbsOn("sqs.services.k8s.aws"), verbsOn("storage.azure.com")]).toEqual([
    expect.arrayContaining(["delete"]),
    ["get", "list", "watch"],
  ]);

  const kubeconfig = await world.userWith(rules.filter(({ apiGroups }) => !apiGroups[0].includes("azure")));
  const limited = await svcat(world, "get resources -o name", { kubeconfig });
  expect(limited).toEqual({
    code: 0,
    stdout: `${AWS}\n${GOOGLE}\n`,
    stderr: "warning: not everything is shown: you may not list queues.storage.azure.com\n",
  });
  expect(await succeeds(world, "doctor", { kubeconfig })).toContain(
    "but queues.storage.azure.com could not be examined",
  );
  expect((await svcat(world, "doctor --operator all", { kubeconfig })).code).toBe(1);

  await Promise.all([givenBrokenKind(world), givenFailingApi(world)]);
  const [listing, doctor] = await Promise.all([
    svcat(world, "get resources -A -o name"),
    svcat(world, "doctor -o json"),
  ]);
  expect(listing).toMatchObject({ code: 0, stdout: `${AWS}\n${GOOGLE}\n${AZURE}\n` });
  expect(listing.stderr.trim().split("\n")).toEqual([
    expect.stringContaining("metrics.example.com/v1"),
    expect.stringMatching(/cannot list topics\.sns.*conversion webhook/),
  ]);
  expect([doctor.code, JSON.parse(doctor.stdout)]).toMatchObject([
    1,
    {
      examined: 3,
      notExamined: ["topics.sns.services.k8s.aws", "metrics.example.com/v1"],
      findings: [{ code: "kind-unreadable" }, { code: "api-unavailable" }],
    },
  ]);
});

test("Config Connector and Azure Service Operator are diagnosed, and never changed", async ({ world }) => {
  await givenOneOfEach(world);
  await succeeds(world, `wait ${GOOGLE} ${AZURE}`);
  expect(await succeeds(world, `describe ${GOOGLE}`)).toMatch(/On deletion: +the resource is DELETED/);
  const annotations = { "serviceoperator.azure.com/reconcile-policy": "detach-on-delete" };
  await world.api.patch("namespace", world.namespace, { metadata: { annotations } });
  expect(await succeeds(world, `describe ${AZURE}`)).toMatch(/stays in Azure.*its namespace's annotation/);
  for (const [object, keep] of [
    [GOOGLE, "deletion-policy=abandon"],
    [AZURE, "reconcile-policy=detach-on-delete"],
  ]) {
    for (const line of [
      `deprovision ${object}`,
      `deprovision ${object} --abandon -y`,
      `set deletion-policy ${object} retain`,
      `set deletion-policy ${object} delete`,
    ])
      expect(await refuses(world, line)).toContain(keep);
    expect(await refuses(world, `retry ${object}`)).toContain("only read here");
  }

  const findings = async (object) =>
    JSON.parse((await svcat(world, `doctor ${object} -o json`, LATER)).stdout).findings;
  const report = (kind, name, condition, generation) =>
    world.api.patchStatus(kind, name, ready({ status: "False", ...condition }, generation));
  await world.api.patch(AZURE_QUEUE, "jobs", { spec: { size: 2 } });
  expect(await findings(AZURE)).toMatchObject([{ code: "controller-not-acting" }]);
  await report(AZURE_QUEUE, "jobs", { severity: "Error", reason: "InvalidSku", message: "no such size" }, 2);
  expect(await fails(world, `wait ${AZURE}`)).toMatch(/InvalidSku.*no such size.*skip and then back/);
  await world.api.delete(AZURE_QUEUE, "jobs");
  await report(
    AZURE_QUEUE,
    "jobs",
    { severity: "Warning", message: 'credential secret not found: "aso-credential"' },
    3,
  );
  const [azure] = await findings(AZURE);
  expect([azure.summary, azure.lastResort]).toEqual([
    expect.stringContaining("Azure credentials"),
    undefined,
  ]);

  await world.api.create(CONNECTOR, { metadata: { name: "connector" }, spec: { mode: "namespaced" } });
  await world.api.delete(SQL_INSTANCE, "db");
  expect(await findings(GOOGLE)).toMatchObject([{ code: "context-missing" }]);
  await world.api.create(CONTEXT, { metadata: { name: "context" }, spec: { actuationMode: "Paused" } });
  expect(await findings(GOOGLE)).toMatchObject([{ code: "paused" }]);
  await world.api.patch(CONTEXT, "context", { spec: { actuationMode: "Reconciling" } });
  await report(SQL_INSTANCE, "db", { reason: "DeleteFailed", message: "googleapi: Error 403: denied" }, 1);
  expect(await succeeds(world, "get resources --stuck")).toMatch(
    /db .*denies the controller's service account/,
  );
  expect(await refuses(world, "deprovision --abandon --stuck --older-than 0s -y --operator all")).toContain(
    "only read here",
  );
});
