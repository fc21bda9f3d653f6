import { describe, expect } from "vitest";
import { BTP, CF, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { backends, credentialsIn, startClient } from "../../support/rotation.ts";
import { movesWithoutDeleting, rotatesWithoutLockout } from "../day-two.ts";
import {
  fails,
  givenTopology,
  loginOf,
  losingEveryRace,
  refuses,
  succeeds,
  svcat,
  test,
} from "./fixtures.ts";

describe("cf", () => {
  test("rotate", async ({ world }) => {
    const backend = await backends.cf(world);
    await world.api.create("secret", {
      metadata: { name: "extra" },
      stringData: { all: '{"role":"reader"}' },
    });
    const parametersFrom = [{ secretKeyRef: { name: "extra", key: "all" } }];
    await rotatesWithoutLockout(world, backend);

    // With this annotation the operator would replace a key whose hash is not that of its parameters.
    await world.api.patch(CF.binding, "app", { spec: { parameters: { ttl: 1 }, parametersFrom } });
    await succeeds(world, "wait binding/app");
    await succeeds(world, "rotate app -y");
    const [key] = backend.platform.all("binding");
    const annotations = { "service-operator.cf.cs.sap.com/rotate-on-parameter-change": "true" };
    await world.api.patch(CF.binding, "app", { metadata: { annotations } });
    await backend.settled();
    expect(backend.platform.all("binding")).toEqual([key]);
    expect(key.parameters).toEqual({ ttl: 1, role: "reader" });
    expect(await succeeds(world, "describe binding app")).toContain(key.name.replace("binding/", ""));

    const kubeconfig = await world.userWith([
      { apiGroups: ["cf.cs.sap.com"], resources: ["*"], verbs: ["*"] },
    ]);
    expect(await fails(world, "rotate app -y", 1, { kubeconfig })).toContain("the space's credentials");
  });

  test("move", { tags: ["long"] }, async ({ world }) => {
    const backend = await backends.cf(world);
    expect(await refuses(world, "move db --to-namespace default -y")).toContain("space/dev does not exist");
    const namespace = await movesWithoutDeleting(world, backend);
    expect(backend.platform.calls).toEqual({
      create: ["instance/db", "binding/app"],
      update: [],
      delete: [],
    });
    await succeeds(world, `rotate app -n ${namespace} -y`);
    expect(await backend.logsIn(await credentialsIn(world, namespace))).toBe(true);
  });
});

describe("btp", () => {
  test("rotate keeps the binding's own policy, and move is refused", async ({ world }) => {
    const backend = await backends.btp(world);
    expect(await refuses(world, "move db --to-namespace default -y")).toContain("--instance-namespace");
    const policy = { enabled: false, rotationFrequency: "1h", rotatedBindingTTL: "1ns" };
    await world.api.patch(BTP.binding, "app", { spec: { credentialsRotationPolicy: policy } });
    await succeeds(world, "wait binding/app");
    await rotatesWithoutLockout(world, backend, { isRetried: true });
    expect((await world.api.get(BTP.binding, "app")).spec.credentialsRotationPolicy).toEqual(policy);

    // The operator gives a rotated-out copy no subaccount, and a purge needs one to trust a 404.
    const { subaccountID } = (await world.api.get(BTP.instance, "db")).status;
    const { items } = JSON.parse(await succeeds(world, "get orphans --closed -o json"));
    expect(subaccountID).toBeTruthy();
    expect(items.map(({ ids }) => ids.subaccount_id)).toEqual([subaccountID]);
  });
});

describe("rabbitmq", () => {
  test("rotate", async ({ world }) => {
    const backend = await backends.rabbitmq(world);
    await rotatesWithoutLockout(world, backend, { isRetried: true });
    expect(await world.api.list(RABBITMQ.permission)).toHaveLength(1);
    expect(
      (await world.api.list("secret")).filter(({ metadata }) => /^app/.test(metadata.name)),
    ).toHaveLength(2);
    await succeeds(world, "unbind --name app --wait");
    expect(await backend.platform.contents()).toEqual(["queue/db"]);

    await givenTopology(world, RABBITMQ.user, "plain", {});
    const old = await loginOf(world, "plain");
    expect(await refuses(world, "rotate user/plain --keep-old")).toContain("cannot be kept");
    expect(await refuses(world, "rotate queue/db -y")).toContain("writes no Secret");
    backend.slowDown(100);
    expect(await svcat(world, "rotate user/plain -y")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("cannot overlap"),
    });
    const logins = [old, await loginOf(world, "plain")];
    expect(await Promise.all(logins.map((login) => backend.platform.logsIn(login)))).toEqual([false, true]);
  });

  test("a rotation that loses every race from afar locks nobody out, and ends from nearby", {
    tags: ["long"],
  }, async ({ world }) => {
    const backend = await backends.rabbitmq(world);
    const client = startClient(world, backend);
    const old = await credentialsIn(world);
    const failed = await losingEveryRace(world, "rotate app -y");
    expect(failed).toMatchObject({ code: 1, stdout: "" });
    expect(failed.stderr).toMatch(/keeps being changed.*nearer the API server/s);
    const next = await credentialsIn(world);
    expect(next.password).not.toBe(old.password);
    expect([await backend.logsIn(old), await backend.logsIn(next)]).toEqual([true, true]);

    expect(await succeeds(world, "rotate app -y")).toContain("revoked");
    expect(await credentialsIn(world)).toEqual(next);
    expect(await backend.logsIn(old)).toBe(false);
    await client.expectNeverLockedOut();
  });

  test("move", { tags: ["long"] }, async ({ world }) => {
    const backend = await backends.rabbitmq(world);
    await backend.platform.publish("db");
    expect(await refuses(world, "move db --to-namespace default -y")).toContain("does not admit");
    const namespace = await movesWithoutDeleting(world, backend);
    expect(await backend.platform.countMessages("db")).toBe(1);
    await succeeds(world, `rotate app -n ${namespace} -y`);
    expect(await backend.logsIn(await credentialsIn(world, namespace))).toBe(true);
    await succeeds(world, `deprovision db --cascade --wait -n ${namespace}`);
    expect(await backend.platform.contents()).toEqual([]);
  });
});
