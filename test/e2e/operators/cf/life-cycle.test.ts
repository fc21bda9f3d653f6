import { describe, expect } from "vitest";
import { Api } from "../../../../sandbox/api/client.ts";
import { CloudFoundry } from "../../../../sandbox/operators/cf/cloud-foundry.ts";
import { CF_PREFIX } from "../../../../sandbox/operators/cf/conventions.ts";
import { CfStandIn } from "../../../../sandbox/operators/cf/stand-in.ts";
import { CF } from "../../../../sandbox/operators/crds.ts";
import { hasReason } from "../../../support/world.ts";
import {
  deletions,
  fails,
  given,
  givenCf,
  givenClusterSpace,
  givenSpace,
  isRealWrite,
  LATER,
  refuses,
  succeeds,
  svcat,
  test,
} from "../fixtures.ts";

const provision = "provision db --class postgres --plan small";

describe("Cloud Foundry", () => {
  test("an instance from provision to deprovision", async ({ world, cf }) => {
    expect(await succeeds(world, `${provision} --space dev -p size=2 --wait`)).toContain(
      "instance/db is ready",
    );
    await succeeds(world, `${provision} --space dev -p size=2`);
    expect(cf.platform.calls.create).toEqual(["instance/db"]);
    expect(await succeeds(world, "describe instance db")).toMatch(/postgres.*small.*space\/dev/s);

    await succeeds(world, "update instance db -p size=3 --wait");
    expect(cf.platform.named("instance/db")).toMatchObject({
      parent: "space-guid",
      plan: "postgres-small",
      parameters: { size: "3" },
    });

    await succeeds(world, "bind db --name app --secret-name creds --wait");
    expect(await world.api.get("secret", "creds")).toBeDefined();
    expect(await succeeds(world, "deprovision db")).toMatch(/scheduled for deletion/);
    expect(await fails(world, "wait instance/db --for deleted --timeout 0s", 4)).toContain("binding/app");
    await succeeds(world, "unbind db --wait");
    await world.untilGone(CF.instance, "db");
    expect(deletions(cf)).toEqual(["binding/app", "instance/db"]);
  });

  test("chooses the space only where there is no doubt", async ({ world, cf }) => {
    await succeeds(world, `${provision} --operator cf --wait`);
    await givenClusterSpace(world, "common", { guid: "other" });
    const another = "provision cache --class redis --plan small";
    expect(await refuses(world, `${another} --operator cf`, 2)).toContain(
      "--space dev --cluster-space common",
    );
    expect(await refuses(world, `${another} --space dve`)).toContain('Did you mean "dev"?');
    await succeeds(world, `${another} --cluster-space common --wait`);
    expect([...cf.platform.services].map(({ parent }) => parent)).toEqual(["space-guid", "other"]);
  });

  test("refuses what the operator cannot do", async ({ world, cf: _ }) => {
    await givenCf(world, "db");
    expect(await refuses(world, "update instance db --plan large")).toContain("plan to change");
    expect(await refuses(world, "set deletion-policy instance/db retain")).toMatch(/--abandon.*adopt/);
    expect(
      await refuses(world, "provision x --class a --plan b --space dev --deletion-policy retain"),
    ).toContain("abandon its object, and adopt it later");
    expect(await refuses(world, "set retry-policy instance/db --backoff 5s")).toContain("delays are fixed");
  });

  test("an instance that says Processing is failing; a policy stops it, and retry grants a new budget", async ({
    world,
    cf,
  }) => {
    cf.platform.faults.create = { how: "rejected" };
    await givenCf(world, "db", { wait: false });
    expect((await world.until(CF.instance, "db", hasReason("Error"))).status.state).toBe("Processing");
    const doctor = await svcat(world, "doctor");
    expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining("the operator keeps trying") });

    await succeeds(world, "set retry-policy instance/db --max-retries 2 --recreate --reconcile-interval 90s");
    expect(await fails(world, "wait instance/db")).toMatch(/MaximumRetriesExceeded.*retry instance\/db/);
    expect(await world.api.get(CF.instance, "db")).toMatchObject({
      metadata: {
        annotations: {
          [`${CF_PREFIX}/max-retries`]: "2",
          [`${CF_PREFIX}/recreate-on-creation-failure`]: "true",
          [`${CF_PREFIX}/timeout-on-reconcile`]: "1m30s",
        },
      },
      status: { maxRetries: 2 },
    });
    expect(await succeeds(world, "describe instance db")).toMatch(/Retry limit:?\s+2/);

    cf.platform.calls.create.length = 0;
    const proxy = await world.proxy();
    await fails(world, "retry instance/db --max-retries 1", 1, { kubeconfig: proxy.kubeconfig });
    expect(proxy.requests.find(isRealWrite).body).toContainEqual({
      op: "add",
      path: "/status/retryCounter",
      value: 0,
    });
    // A pass that began from a stale cache makes its call too.
    expect(cf.platform.calls.create.length).toBeGreaterThanOrEqual(2);
    cf.platform.faults.create = undefined;
    expect(await succeeds(world, "retry instance/db")).toContain("instance/db is ready");

    await succeeds(world, "unset retry-policy instance/db");
    const { metadata, status } = await world.api.get(CF.instance, "db");
    expect(Object.keys(metadata.annotations).filter((key) => key.startsWith(CF_PREFIX))).toEqual([]);
    expect(status.maxRetries).toBe(2 ** 31 - 1);
  });

  test("doctor follows instances to their space", async ({ world, cf: _ }) => {
    await given(world, CF.space, "broken", { guid: "x", authSecretName: "lost" }, { wait: false });
    await givenCf(world, "db", { wait: false }, "broken");
    await givenCf(world, "stray", { wait: false }, "nowhere");
    for (const name of ["db", "stray"]) await world.until(CF.instance, name, hasReason("Error"));
    const { code, stdout } = await svcat(world, "doctor");
    expect(code).toBe(1);
    expect(stdout).toMatch(/instance\/db.*space\/broken/s);
    expect(stdout).toContain("the Secret lost");
    expect(stdout).toContain("space/nowhere does not exist");
  });

  test("a terminating instance is let go before the bindings that hold its deletion back", async ({
    world,
    cf,
  }) => {
    await givenCf(world, "db");
    await given(world, CF.binding, "app", { serviceInstanceName: "db" });
    await world.api.delete(CF.instance, "db");
    const proxy = await world.proxy();
    await succeeds(world, "deprovision db --abandon --cascade --keep-secret -y", {
      kubeconfig: proxy.kubeconfig,
    });
    const written = proxy.requests.filter(
      (request) => isRealWrite(request) && request.path.includes("cf.cs.sap.com"),
    );
    expect(written[0].path).toMatch(/serviceinstances\/db$/);
    expect([await world.api.list(CF.instance), await world.api.list(CF.binding)]).toEqual([[], []]);
    expect((await world.api.get("secret", "app")).metadata.ownerReferences).toContainEqual(
      expect.objectContaining({ kind: "Namespace" }),
    );
    expect(cf.platform.services.size).toBe(2);
  });

  test("abandoning never frees a space to be deleted with the service in it", async ({ world, cf }) => {
    await givenSpace(world, "own", { organizationName: "org" });
    await givenCf(world, "db", {}, "own");
    await world.api.delete(CF.space, "own");
    expect(await refuses(world, "deprovision db --abandon -y")).toContain("deprovision space/own");
    await succeeds(world, "deprovision space/own --abandon -y");
    await succeeds(world, "deprovision db --abandon -y");
    expect((await world.api.get("secret", "own-auth")).metadata.finalizers ?? []).toEqual([]);
    expect([...cf.platform.services].map(({ name }) => name)).toEqual(["space/own", "instance/db"]);
  });

  test("a deletion that Cloud Foundry has accepted can be abandoned only once it has stalled", async ({
    world,
    cf,
  }) => {
    await givenCf(world, "db");
    cf.platform.faults.delete = { how: "hangs" };
    await world.api.delete(CF.instance, "db");
    await world.until(CF.instance, "db", hasReason("Deleting"));
    expect(await refuses(world, "deprovision db --abandon -y")).toContain("cannot be called back");
    expect(deletions(cf)).toEqual(["instance/db"]);
    const abandon = await svcat(world, "deprovision db --abandon -y", LATER);
    expect(abandon).toMatchObject({ code: 0, stderr: expect.stringContaining("may yet carry it out") });
  });
});

test("the stand-in goes on working when its first watches are refused", async ({ world }) => {
  const proxy = await world.proxy();
  const refused = new Set();
  proxy.intercept(({ isWatch, path }) =>
    isWatch && refused.size < refused.add(path).size ? { status: 429 } : undefined,
  );
  const cf = await new CfStandIn(new Api({ ...world.api.access, server: proxy.url })).start();
  world.onCleanUp(() => cf.stop());
  await expect.poll(() => refused.size).toBe(Object.keys(CF).length);
  const platform = await CloudFoundry.start();
  world.onCleanUp(() => platform.stop());
  await world.api.create("secret", { metadata: { name: "auth" }, stringData: platform.login });
  await given(world, CF.space, "dev", { guid: "space-guid", authSecretName: "auth" });
  await givenCf(world, "db");
  expect(platform.calls.create).toEqual(["instance/db"]);
});
