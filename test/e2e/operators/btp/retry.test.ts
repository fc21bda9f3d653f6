import { expect } from "vitest";
import { OPERATOR_NAMESPACE } from "../../../../sandbox/operators/btp/client.ts";
import { BTP } from "../../../../sandbox/operators/crds.ts";
import { fails, givenBtp, succeeds, svcat, test } from "../fixtures.ts";
import {
  givenBinding,
  lastOperationIs,
  nudge,
  orphans,
  PROVISION,
  userWithoutStatus,
  useSubaccount,
} from "./support.ts";

const LIMIT = "--max-retries 2 --backoff 20ms";

test("a limit ends the wait for a creation, and the updates", async ({ world, btp }) => {
  const { platform } = btp;
  platform.faults.create = { how: "rejected", message: "no quota" };
  expect(await fails(world, `provision db ${PROVISION} --wait ${LIMIT}`)).toMatch(
    /still fails after 2 retries.*no quota.*retries by itself/,
  );
  platform.faults.create = undefined;
  await succeeds(world, `provision db ${PROVISION} --wait ${LIMIT}`);

  platform.faults.update = { how: "rejected", message: "frozen" };
  await fails(world, "update instance db --plan large --wait");
  expect(await fails(world, `retry instance/db ${LIMIT}`)).toMatch(/still fails after 2 retries.*frozen/);
  expect((await world.api.get(BTP.instance, "db")).status.forceReconcile).toBeUndefined();
  await btp.settled();
  platform.calls.update.length = 0;
  await nudge(world, BTP.instance, "db");
  await btp.settled();
  expect(platform.calls.update).toEqual([]);
});

test("after a 429 the plan in force is shown, and retry or touch sends the update", async ({
  world,
  btp,
}) => {
  const { platform } = btp;
  for (const [name, command] of [
    ["a", "retry instance/a"],
    ["b", "touch instance b --wait"],
    ["c", undefined],
  ]) {
    await givenBtp(world, name);
    platform.faults.update = { how: "throttled", times: 1 };
    expect(await fails(world, `update instance ${name} --plan large --wait`)).toContain("too busy");
    expect(await succeeds(world, `get instance ${name}`)).toMatch(/small .*plan large requested/);
    if (command === undefined) continue;
    await succeeds(world, command);
    expect(platform.named(`instance/${name}`).fields.service_plan_id).toBe("postgres-large");
    expect(await succeeds(world, `get instance ${name}`)).toMatch(/large +Ready/);
  }
  await succeeds(world, "deprovision c --abandon -y");
  expect(await orphans(world)).toMatchObject([{ planName: "small" }]);

  platform.faults.update = { how: "fails" };
  await fails(world, "touch instance b --wait");
  expect(await succeeds(world, "get instance b")).toMatch(/large +Failed \(UpdateFailed\)\s*$/);
});

test("retry wakes a binding that stays Blocked or Failed after the cause has ended", async ({
  world,
  btp,
}) => {
  const secret = { name: "team", namespace: OPERATOR_NAMESPACE };
  await useSubaccount(world, btp, "team", secret);
  await givenBtp(world, "db", {}, { btpAccessCredentialsSecret: "team" });
  await givenBinding(world, "app", "db");

  await world.api.delete("secret", "team", { namespace: OPERATOR_NAMESPACE });
  await btp.settled();
  await nudge(world, BTP.binding, "app");
  await world.until(BTP.binding, "app", lastOperationIs("Failed"));
  expect((await svcat(world, "doctor binding/app")).stdout).toContain("Check the Secret team");
  await useSubaccount(world, btp, "team", secret);
  await succeeds(world, "retry binding/app --backoff 50ms");

  await succeeds(world, "deprovision db --abandon -y");
  await btp.settled();
  await nudge(world, BTP.binding, "app");
  await world.until(BTP.binding, "app", lastOperationIs("Blocked"));
  await succeeds(world, "adopt db");
  await btp.settled();
  expect((await svcat(world, "doctor binding/app")).stdout).toContain("look again");
  expect(await succeeds(world, "retry binding/app --backoff 50ms")).toContain("binding/app is ready");
  expect(btp.platform.calls.create).toEqual(["instance/db", "binding/app"]);
});

test("with no right to the status, retry and touch still send the update", async ({ world, btp }) => {
  const { platform } = btp;
  const developer = { kubeconfig: await userWithoutStatus(world) };
  await givenBtp(world, "db");
  platform.faults.update = { how: "rejected" };
  await fails(world, "update instance db --plan large --wait");
  expect(await fails(world, `retry instance/db ${LIMIT}`, 1, developer)).toContain("after 2 retries");
  expect(await succeeds(world, "get instance db")).toMatch(/small .*plan large requested/);
  platform.faults.update = undefined;
  await succeeds(world, "touch instance db --wait", developer);
  expect(platform.named("instance/db").fields.service_plan_id).toBe("postgres-large");
});
