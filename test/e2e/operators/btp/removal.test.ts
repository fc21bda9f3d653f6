import { describe, expect } from "vitest";
import { ACCESS_SECRET } from "../../../../sandbox/operators/btp/client.ts";
import { BTP } from "../../../../sandbox/operators/crds.ts";
import { Relay } from "../../../../sandbox/relay.ts";
import { deletions, fails, givenBtp, refuses, succeeds, svcat, test } from "../fixtures.ts";
import {
  givenBinding,
  lastOperationIs,
  orphans,
  passwordIn,
  rotate,
  serviceNames,
  userWithoutStatus,
  useSubaccount,
} from "./support.ts";

const oneLine = (text) => text.replace(/\s+/g, " ");

describe("a rotation", () => {
  test("leaves a copy, which is shown as one and is abandoned with its binding", async ({ world, btp }) => {
    await givenBtp(world, "db");
    await givenBinding(world, "app", "db");
    const old = await passwordIn(world, "app");
    const copy = await rotate(world, "app");
    await world.until(BTP.binding, "app", ({ status }) => status?.lastCredentialsRotationTime);
    expect(await succeeds(world, "get bindings")).toMatch(new RegExp(`${copy} .*RotatedOut`));
    expect(await succeeds(world, `describe binding ${copy}`)).toMatch(/Rotated out of: +binding\/app/);
    const { stderr } = await svcat(world, "unbind --name app --dry-run");
    expect(oneLine(stderr)).toContain(`rotated-out credentials of binding/${copy}`);

    await succeeds(world, "unbind --name app --abandon --keep-secret -y");
    await btp.settled();
    expect([await world.api.list(BTP.binding), (await orphans(world)).length]).toEqual([[], 2]);
    for (const password of [old, await passwordIn(world, "app")])
      expect(btp.platform.logIn(password)).toBe("instance/db");

    await succeeds(world, `adopt ${copy}`);
    expect(await succeeds(world, "get bindings")).toMatch(new RegExp(`${copy} .*Ready`));
  });

  test("that fails leaves the only credentials in the copy", async ({ world, btp }) => {
    await givenBtp(world, "db");
    await givenBinding(world, "app", "db");
    btp.platform.faults.create = { how: "rejected" };
    const copy = await rotate(world, "app");
    await world.until(BTP.binding, "app", lastOperationIs("CreateFailed"));
    expect((await svcat(world, "doctor")).stdout).toContain("rotation of its credentials fails");
    const { stderr } = await svcat(world, `unbind --name ${copy} --dry-run`);
    expect(oneLine(stderr)).toContain("credentials that binding/app hands out");

    await succeeds(world, "unbind --name app --abandon --keep-secret -y");
    await btp.settled();
    expect(await world.api.list(BTP.binding)).toEqual([]);
    expect(btp.platform.logIn(await passwordIn(world, "app"))).toBe("instance/db");
  });
});

describe("another subaccount's 404", () => {
  test("is not taken for a deletion, whichever way the access changed", async ({ world, btp }) => {
    await Promise.all([givenBtp(world, "a"), givenBtp(world, "b")]);
    await givenBinding(world, "app", "a");
    await useSubaccount(world, btp, "team");
    await btp.settled();
    await givenBtp(world, "c");
    const removes = async (line, options?) =>
      expect(await succeeds(world, `${line} --wait`, options)).toContain("its service may remain");

    await removes("unbind --name app");
    await removes("deprovision a");
    await removes("deprovision b", { kubeconfig: await userWithoutStatus(world) });
    await world.api.delete("secret", ACCESS_SECRET);
    await btp.settled();
    await removes("deprovision c");
    expect(serviceNames(btp)).toEqual(["binding/app", "instance/a", "instance/b", "instance/c"]);
    expect(await orphans(world)).toHaveLength(4);
    await succeeds(world, "adopt a");
  });

  test("is told from a service that is gone, where Service Manager can be asked", async ({ world, btp }) => {
    await Promise.all([givenBtp(world, "gone"), givenBtp(world, "db")]);
    await givenBinding(world, "app", "db");
    await world.api.patch(BTP.binding, "app", { spec: { credentialsRotationPolicy: { enabled: true } } });
    btp.platform.services.delete(btp.platform.named("instance/gone"));
    expect(await succeeds(world, "deprovision gone --wait")).toContain("instance/gone deleted");
    await useSubaccount(world, btp, "team");
    const { stderr } = await svcat(world, "unbind --name app --dry-run");
    expect([oneLine(stderr), await orphans(world)]).toEqual([
      expect.stringContaining("opens the subaccount team, not main"),
      [],
    ]);
  });

  test("is foreseen for a binding with no instance, and for a namespace", async ({ world, btp }) => {
    await givenBtp(world, "plain");
    await givenBinding(world, "plain", "plain");
    await succeeds(world, "deprovision plain --abandon -y");
    expect(await succeeds(world, "unbind --name plain --wait")).toContain("binding/plain deleted");
    expect(deletions(btp)).toEqual(["binding/plain"]);

    await useSubaccount(world, btp, "team");
    await btp.settled();
    await givenBtp(world, "db");
    await givenBinding(world, "app", "db");
    const doctor = await svcat(world, "doctor");
    expect([doctor.code, oneLine(doctor.stdout)]).toEqual([0, expect.stringContaining("its access Secret")]);
    await succeeds(world, "deprovision db --abandon -y");
    const { stdout, stderr } = await svcat(world, "unbind --name app --wait");
    expect(oneLine(stderr)).toContain("the cluster's access Secret");
    expect(stdout).toContain("its service may remain");
    expect(serviceNames(btp)).toContain("binding/app");
    expect(await succeeds(world, "get orphans")).toContain("app");
  });
});

test("an instance whose update failed is not deleted without its finalizer", async ({ world, btp }) => {
  await givenBtp(world, "db");
  btp.platform.faults.update = { how: "rejected" };
  await fails(world, "update instance db --plan large --wait");
  await world.api.patch(BTP.instance, "db", { metadata: { finalizers: null } });
  expect(await refuses(world, "deprovision db")).toContain("finalizer is gone");
});

test("a binding is abandoned from far away", async ({ world, btp }) => {
  await givenBtp(world, "db");
  const { bindingID } = (await givenBinding(world, "app", "db")).status;
  const link = await Relay.start(world.api.access.server);
  world.onCleanUp(() => link.stop());
  link.roundTrip = 100;
  const kubeconfig = world.kubeconfigFor({ server: link.url });
  expect(await succeeds(world, "unbind --name app --abandon --keep-secret -y", { kubeconfig })).toContain(
    bindingID,
  );
  await btp.settled();
  expect(btp.platform.logIn(await passwordIn(world, "app"))).toBe("instance/db");
});

test("an abandon that stops with the ID hidden is reported, and finishes", async ({ world, btp }) => {
  await givenBtp(world, "db");
  const { bindingID } = (await givenBinding(world, "app", "db")).status;
  const { kubeconfig, intercept, requests } = await world.proxy();
  intercept(async ({ method, path }) => {
    if (!path.endsWith("servicebindings/app") || method === "GET") return;
    if (requests.some((each) => each.path.endsWith("/status") && each.status === 200)) return { status: 403 };
    if (method === "DELETE") await world.until(BTP.binding, "app", ({ metadata }) => metadata.finalizers);
  });
  await fails(world, "unbind --name app --abandon -y", 1, { kubeconfig });
  await btp.settled();
  expect(await refuses(world, "unbind --name app")).toContain("an abandon was interrupted");
  expect(await succeeds(world, "unbind --name app --abandon -y")).toContain(`binding_id=${bindingID}`);
  await succeeds(world, "adopt app");
  expect(btp.platform.logIn(await passwordIn(world, "app"))).toBe("instance/db");
});

test("doctor finds a binding that holds another instance's credentials", async ({ world, btp }) => {
  await Promise.all([givenBtp(world, "prod"), givenBtp(world, "test")]);
  await givenBinding(world, "app", "prod");
  await succeeds(world, "unbind --name app --abandon -y");
  await world.untilGone("secret", "app");
  expect(await refuses(world, "bind test --name app")).toContain("take over the old credentials");
  await givenBinding(world, "app", "test");
  expect(btp.platform.logIn(await passwordIn(world, "app"))).toBe("instance/prod");
  const { code, stdout } = await svcat(world, "doctor");
  expect([code, oneLine(stdout)]).toEqual([1, expect.stringContaining("not for instance/test")]);
});
