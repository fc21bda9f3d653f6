import { describe, expect } from "vitest";
import { BTP } from "../../../../sandbox/operators/crds.ts";
import {
  deletions,
  fails,
  given,
  givenBtp,
  isUp,
  LATER,
  refuses,
  succeeds,
  svcat,
  test,
} from "../fixtures.ts";
import { lastOperationIs } from "./support.ts";

describe("SAP BTP", () => {
  test("an instance from provision to deprovision", async ({ world, btp }) => {
    const provision = "provision db --operator btp --class postgres";
    expect(await refuses(world, provision)).toContain("has 2 plans and no default");
    expect(await succeeds(world, `${provision} --plan small --wait`)).toContain("instance/db is ready");
    await world.api.patch(BTP.instance, "db", { spec: { servicePlanID: "postgres-small" } });
    await succeeds(world, "update instance db --plan large -p size=3 --wait");
    expect(btp.platform.named("instance/db").fields).toMatchObject({
      service_plan_id: "postgres-large",
      parameters: { size: "3" },
    });
    await world.api.create("secret", { metadata: { name: "more" }, stringData: { json: '{"size": 4}' } });
    await succeeds(world, "update instance db --secret more[json] --wait");
    expect(btp.platform.named("instance/db").fields.parameters).toEqual({ size: 4 });
    await succeeds(world, "bind db --name app --wait");
    expect(await succeeds(world, "get binding app --show-secrets -o dotenv")).toContain(
      btp.platform.named("binding/app").fields.credentials.password,
    );
    await succeeds(world, "unbind db --wait");
    expect(await succeeds(world, "deprovision db --wait")).toContain("instance/db deleted");
    expect(deletions(btp)).toEqual(["binding/app", "instance/db"]);
  });

  test("a failed deletion stays Ready, and a binding in another namespace is its cause", async ({
    world,
    btp,
  }) => {
    await givenBtp(world, "db");
    const namespace = await world.newNamespace();
    await given(
      world,
      BTP.binding,
      "far",
      { serviceInstanceName: "db", serviceInstanceNamespace: world.namespace },
      { namespace },
    );
    await succeeds(world, "deprovision db");
    expect(isUp(await world.until(BTP.instance, "db", lastOperationIs("DeleteFailed")))).toBe(true);
    expect(await fails(world, "wait instance/db --for deleted --timeout 0s", 4)).toContain("binding/far");
    const doctor = await svcat(world, "doctor");
    expect(doctor).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`unbind --name far -n ${namespace}`),
    });
    await succeeds(world, "unbind db --wait");
    await world.untilGone(BTP.instance, "db");
    expect(deletions(btp).sort()).toEqual(["binding/far", "instance/db"]);
  });

  test("preventDeletion is offered, shown and respected", async ({ world, btp: _ }) => {
    await givenBtp(world, "db", { annotations: { "services.cloud.sap.com/preventDeletion": "True" } });
    expect(await refuses(world, "set deletion-policy instance/db retain")).toContain("preventDeletion=true");
    expect(await succeeds(world, "describe instance db")).toContain("prevented by the annotation");
    expect(await refuses(world, "deprovision db")).toContain("preventDeletion-");
    expect(await refuses(world, "deprovision db --abandon -y")).toContain("preventDeletion-");
  });

  test("doctor finds the protected instance that holds up a namespace", async ({ world, btp: _ }) => {
    await givenBtp(world, "db", { annotations: { "services.cloud.sap.com/preventDeletion": "true" } });
    expect((await svcat(world, "doctor")).code).toBe(0);
    await world.api.delete("namespace", world.namespace);
    const doctor = await svcat(world, "doctor");
    expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining("preventDeletion-") });
  });

  test("unbind spares a Secret that is not the binding's", async ({ world, btp: _ }) => {
    await world.api.create("secret", { metadata: { name: "app" } });
    await given(world, BTP.binding, "app", { serviceInstanceName: "db" }, { wait: false });
    expect(await refuses(world, "unbind --name app")).toContain('would delete the Secret "app"');
  });

  test("explains its own retries, and sends a failed update again", async ({ world, btp }) => {
    btp.platform.faults.create = { how: "rejected", message: "no quota" };
    await givenBtp(world, "db", { wait: false });
    await world.until(BTP.instance, "db", lastOperationIs("CreateFailed"));
    expect(await fails(world, "retry instance/db --timeout 300ms", 4)).toContain("retries by itself");
    btp.platform.faults.create = undefined;
    await world.until(BTP.instance, "db", isUp);

    btp.platform.faults.update = { how: "fails", message: "maintenance window" };
    expect(await fails(world, "update instance db --plan large --wait")).toMatch(
      /maintenance window.*retry instance\/db/,
    );
    btp.platform.faults.update = undefined;
    expect(await succeeds(world, "retry instance/db")).toContain("instance/db is ready");
    expect(btp.platform.named("instance/db").last).toMatchObject({ type: "update", state: "succeeded" });
  });

  test("a deletion that is running can be abandoned only once it has stalled", async ({ world, btp }) => {
    await givenBtp(world, "db");
    btp.platform.faults.delete = { how: "hangs" };
    await world.api.delete(BTP.instance, "db");
    await world.until(BTP.instance, "db", lastOperationIs("DeleteInProgress"));
    expect(await refuses(world, "deprovision db --abandon -y")).toContain("cannot be called back");
    expect(deletions(btp)).toEqual(["instance/db"]);
    await succeeds(world, "deprovision db --abandon -y", LATER);
    expect(await world.api.list(BTP.instance)).toEqual([]);
  });

  test("doctor tells of a service that is gone from Service Manager", async ({ world, btp }) => {
    await givenBtp(world, "db");
    btp.platform.services.clear();
    await world.api.patch(BTP.instance, "db", { metadata: { labels: { changed: "yes" } } });
    await world.until(BTP.instance, "db", (object) => !isUp(object));
    expect(await svcat(world, "doctor")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("gone from Service Manager"),
    });
    await succeeds(world, "deprovision db --wait");
    await succeeds(world, "provision db --operator btp --class postgres --plan small --wait");
  });
});
