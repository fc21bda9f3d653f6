// Every kind at once, under each kind of adversity.

import { describe, expect } from "vitest";
import { RABBITMQ } from "../../../../sandbox/operators/crds.ts";
import { applyRoles, BREAK_GLASS, developerIn, userIn } from "../../../support/roles.ts";
import { eventually } from "../../../support/world.ts";
import { deletions, givenSuperStream, givenTenant, refuses, succeeds, test } from "../fixtures.ts";
import { givenSamples, orphans, SAMPLES, sampleObjects, says, TARGETS } from "./support.ts";

const ALL = TARGETS.join(" ");
const WITH_STREAM = `${ALL} superstream/log`;
const countOf = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

describe("RabbitMQ, every kind", { tags: ["long"] }, () => {
  test("with the operator down, and restarted half way through slow deletions", async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    await Promise.all([givenSamples(world, broker), givenSuperStream(world, "log")]);
    const declared = await broker.contents();
    await rabbitmq.stop();
    await succeeds(world, `wait ${WITH_STREAM}`);
    await Promise.all([...TARGETS, "superstream/log"].map((target) => succeeds(world, `describe ${target}`)));
    expect(await refuses(world, `deprovision ${WITH_STREAM} --abandon -y`)).toContain("webhook");
    for (const line of [
      "provision new --class queue --operator rabbitmq",
      "update queue/a-queue -p deleteIfEmpty=true",
      "set deletion-policy queue/a-queue retain",
    ])
      expect(await says(world, line, 1)).toContain("webhook");
    expect([await broker.contents(), await orphans(world)]).toEqual([declared, []]);

    const said = await says(world, `deprovision ${ALL} --wait --timeout 1s`, 4);
    expect([countOf(said, /scheduled for deletion/g), countOf(said, /\/a-\S+ deleted/g)]).toEqual([
      SAMPLES.length,
      0,
    ]);
    expect(await says(world, "doctor", 1)).toContain("is down");

    broker.delay = 300;
    const deleting = says(world, `deprovision ${WITH_STREAM} --wait --ignore-not-found`);
    await world.untilGone(RABBITMQ.superStream, "log");
    await rabbitmq.start();
    await eventually("a deletion to be on its way", () => broker.calls.delete.length > 0);
    await rabbitmq.restart();
    const outcome = await deleting;
    expect(countOf(outcome, /\/(a-\S+|log) deleted/g), outcome).toBe(SAMPLES.length + 1);
    expect([await broker.contents(), await orphans(world)]).toEqual([["user/app"], []]);
    deletions(rabbitmq);
  });

  test("with RabbitMQ failing, in a namespace that is being deleted", async ({ world, rabbitmq }) => {
    const broker = rabbitmq.platform;
    const { namespace, add } = await givenTenant(world);
    const declared = await givenSamples(world, broker, add, namespace);
    // The webhook would deny everything once the Secret has gone, which abandon-in-flight.test.ts covers.
    await world.api.in(namespace).patch("secret", "uris", { metadata: { finalizers: ["example.com/hold"] } });
    broker.faults.delete = { how: "rejected" };
    await world.api.delete("namespace", namespace);
    await eventually("every deletion to fail", () => new Set(broker.calls.delete).size === SAMPLES.length);

    const here = `-n ${namespace}`;
    expect(
      await says(world, `provision new --rabbitmq-cluster ${world.namespace}/rabbit ${here}`, 1),
    ).toContain("being deleted");
    expect(await says(world, `deprovision ${ALL} ${here} --wait --timeout 1s`, 4)).not.toMatch(
      /\/a-\S+ deleted/,
    );
    expect(await says(world, `doctor ${here} --older-than 0s`, 1)).toContain("--abandon");
    await succeeds(world, `deprovision --abandon --stuck --older-than 0s -y ${here}`);
    expect(await sampleObjects(world, namespace)).toEqual([]);
    expect([await broker.contents(), await broker.countMessages("q")]).toEqual([declared, 1]);
    expect(await orphans(world)).toHaveLength(SAMPLES.length);
    await rabbitmq.settled();
    deletions(rabbitmq);

    broker.faults.delete = undefined;
    await succeeds(world, `adopt a-queue --from-namespace ${namespace}`);
    expect([await broker.contents(), await broker.countMessages("q")]).toEqual([declared, 1]);
  });

  test("with only the roles that `manifests rbac` prints", async ({ world, rabbitmq }) => {
    const broker = rabbitmq.platform;
    await Promise.all([applyRoles(world), givenSamples(world, broker), givenSuperStream(world, "log")]);
    const declared = await broker.contents();
    const expectingSuccess = (run) => async (line) => {
      const { code, stdout, stderr } = await run(line);
      expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
      return stdout + stderr;
    };
    const developer = expectingSuccess(await userIn(world, "dev", developerIn(world.namespace)));
    const admin = expectingSuccess(await userIn(world, "admin", BREAK_GLASS));

    await admin("deprovision queue/a-queue user/a-user superstream/log --abandon --keep-secret -y");
    const adopted = await Promise.all(["a-queue", "a-user", "log"].map((name) => admin(`adopt ${name}`)));
    expect(adopted.map((said) => said.includes("is not known"))).toEqual([false, true, false]);
    expect([await broker.contents(), await broker.countMessages("q")]).toEqual([declared, 1]);
    await admin("set deletion-policy queue/a-queue delete");

    await developer("provision own --plan quorum --operator rabbitmq --wait");
    await developer("update queue/own -p deleteIfUnused=false --wait");
    await developer("doctor");
    const said = await developer(`deprovision ${WITH_STREAM} queue/own --wait`);
    expect(countOf(said, /^\S+ deleted$/gm)).toBe(SAMPLES.length + 2);
    expect(await broker.contents()).toEqual(["user/app"]);
    deletions(rabbitmq);
  });
});
