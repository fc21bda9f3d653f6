import { expect } from "vitest";
import { installCrds } from "../../../sandbox/cluster/crds.ts";
import { SQS_QUEUE } from "../../../sandbox/operators/ack/kinds.ts";
import {
  ALIAS,
  CLOUD_CRDS,
  DEPLOYMENT,
  givenBrokenKind,
  givenDeployment,
  givenFailingApi,
  givenQueue,
  givenReported,
  SQL_INSTANCE,
  startAck,
} from "../../e2e/operators/cloud/fixture.ts";
import { given } from "../../e2e/operators/support.ts";
import type { Scenarios } from "../scene.ts";
import { gone, noLonger } from "../support.ts";

/** Its kinds stay installed. */
export const runOrder = 1;

export const scenarios: Scenarios = {
  "cloud resources are in trouble": async (scene) => {
    const { world, follow, run } = scene;
    await Promise.all(CLOUD_CRDS.map((set) => installCrds(world.api, set)));
    await givenQueue(world, await startAck(world), "jobs");
    await world.api.patch(SQS_QUEUE, "jobs", { metadata: { finalizers: null } });
    await follow("doctor", "puts the finalizer back", noLonger(scene, "lost ACK's finalizer"));
    await scene.prepare("deprovision queue.sqs/jobs --abandon -y");
    await given(world, SQS_QUEUE, "again", { queueName: "jobs" });
    await follow("doctor", "To keep the service", noLonger(scene, "taken over"));

    await givenReported(world, ALIAS, "key", { conditions: [{ type: "ACK.Terminal", status: "True" }] });
    await givenDeployment(world, "kms");
    await follow("doctor", "no available pod", "0 available");
    await world.api.patchStatus(DEPLOYMENT, "ack-kms", {
      replicas: 1,
      readyReplicas: 1,
      availableReplicas: 1,
    });
    await follow("retry alias/key", "restart ACK's kms controller", "restarted");

    await givenReported(world, SQL_INSTANCE, "db", {});
    const refusal = await run("deprovision sqlinstance/db --abandon -y");
    await follow(refusal, "To keep the resource", async () =>
      expect((await run("describe sqlinstance/db")).text).toContain("stays in Google Cloud"),
    );
    await follow(refusal, "Then delete", gone(world, SQL_INSTANCE, "db"));

    await Promise.all([givenBrokenKind(world), givenFailingApi(world)]);
    const blind = await run("doctor");
    await follow(blind, "conversion webhook, restore", '"name":"gone"');
    await follow(blind, "See why it fails", "ServiceNotFound");
  },
};
