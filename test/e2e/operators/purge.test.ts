// Purging on the two operators whose platform is called directly.

import { expect } from "vitest";
import { OPERATOR_NAMESPACE } from "../../../sandbox/operators/btp/client.ts";
import { CF_PREFIX } from "../../../sandbox/operators/cf/conventions.ts";
import { CF } from "../../../sandbox/operators/crds.ts";
import { givenBinding, serviceNames, useSubaccount } from "./btp/support.ts";
import {
  deletions,
  fails,
  givenBtp,
  givenCf,
  givenCfBinding,
  givenSpace,
  succeeds,
  test,
} from "./fixtures.ts";
import { orphans, says } from "./rabbitmq/support.ts";

const serviceOf = async (world, name) =>
  JSON.parse(await succeeds(world, `describe orphan ${name} -o json`)).service;

/** `addStranger` makes credentials of which the cluster knows nothing. */
async function purgesByRecordedId(world, operator, { givenInstance, givenKey, addStranger }) {
  const { platform } = operator;
  await Promise.all([givenInstance(world, "db"), givenInstance(world, "lost")]);
  await Promise.all(["app", "reports"].map((name) => givenKey(world, name, "db")));
  addStranger(platform.named("instance/db"));
  await succeeds(world, "unbind --name app --abandon -y");
  await succeeds(world, "deprovision db lost --abandon -y");
  expect(await fails(world, "purge orphan db -y")).toMatch(/binding\/reports in namespace \S+ still uses it/);
  await succeeds(world, "unbind --name reports --abandon -y");
  await operator.pause();

  expect(await says(world, "describe orphan db")).toMatch(/Service: still exists .*purge orphan db/);
  expect(await says(world, "purge orphan db --dry-run=server")).toMatch(
    /abandoned binding\/app and binding\/reports.*also deletes the (key|binding) stranger, of which the ledger has no record/,
  );
  expect(await says(world, "purge orphan --all --dry-run")).toMatch(
    /made elsewhere may be in use: orphan\/db, orphan\/\w+ and orphan\/\w+\..* orphan\/lost purged \(dry run\) $/,
  );
  expect(deletions(operator)).toEqual([]);
  expect(await succeeds(world, "purge orphan app -y")).toBe("orphan/app purged\n");
  expect(deletions(operator)).toEqual(["binding/app"]);

  for (const how of ["rejected", "fails"]) {
    platform.faults.delete = { how, message: "the disk is busy" };
    expect(await fails(world, "purge orphan db -y")).toContain("the disk is busy");
  }
  platform.faults.delete = { how: "hangs" };
  expect(await fails(world, "purge orphan db -y --timeout 200ms", 4)).toContain("to delete the");
  expect(await serviceOf(world, "reports")).toEqual({ state: "exists", detail: "its deletion is under way" });
  expect([await orphans(world), deletions(operator).sort()]).toEqual([
    ["db", "lost", "reports"],
    ["binding/reports", "binding/stranger"],
  ]);

  const again = succeeds(world, "purge orphan db -y");
  platform.faults.delete = undefined;
  Object.assign(platform, { duration: 150, operationTime: 150 });
  platform.finishOperations?.();
  expect(await again).toBe("orphan/db purged\n");
  expect([serviceNames(operator), deletions(operator)]).toEqual([["instance/lost"], ["instance/db"]]);

  // As after a run that was killed once its deletion was sent.
  platform.services.clear();
  expect(await serviceOf(world, "lost")).toEqual({ state: "gone" });
  platform.isDown = true;
  expect(await serviceOf(world, "lost")).toMatchObject({ state: "unknown" });
  await fails(world, "purge orphan lost -y");
  expect(await orphans(world)).toEqual(["lost"]);
  platform.isDown = false;
  await succeeds(world, "purge orphan lost -y");
  expect(await orphans(world)).toEqual([]);
}

test("BTP: a purge deletes the bindings and then the service, and carries on", ({ world, btp }) =>
  purgesByRecordedId(world, btp, {
    givenInstance: givenBtp,
    givenKey: givenBinding,
    addStranger: ({ id }) =>
      btp.platform.create("binding", "main", { name: "stranger", service_instance_id: id }),
  }));

test("Cloud Foundry: a purge deletes the keys and then the service, and carries on", async ({
  world,
  cf,
}) => {
  await purgesByRecordedId(world, cf, {
    givenInstance: givenCf,
    givenKey: givenCfBinding,
    addStranger: ({ id }) => cf.platform.given("binding", "stranger", id),
  });
  expect(cf.platform.requests.filter(({ url }) => url.searchParams.has("purge"))).toEqual([]);
});

test("BTP: another subaccount's 404 closes no record", async ({ world, btp }) => {
  await useSubaccount(world, btp, "team");
  await givenBtp(world, "db");
  await succeeds(world, "deprovision db --abandon -y");
  await world.api.delete("secret", "sap-btp-service-operator");
  expect(await serviceOf(world, "db")).toEqual({
    state: "unknown",
    why: expect.stringContaining("opens the subaccount main, not team"),
  });
  const name = `${world.namespace}-sap-btp-service-operator`;
  expect(await fails(world, "purge orphan db -y")).toContain(`in the Secret ${name}`);
  await useSubaccount(world, btp, "team", { name, namespace: OPERATOR_NAMESPACE });
  expect(await says(world, "purge orphan db -y")).toContain(
    `Through: the Secret ${OPERATOR_NAMESPACE}/${name}`,
  );
  expect([deletions(btp), await orphans(world)]).toEqual([["instance/db"], []]);
});

test("Cloud Foundry: it spares what another cluster took, and needs only a Space for the same space", async ({
  world,
  cf,
}) => {
  const { platform } = cf;
  const namespace = await world.newNamespace();
  await givenSpace(world, "own", { guid: "other" }, namespace);
  await givenCf(world, "db", { namespace }, "own");
  await succeeds(world, `deprovision db -n ${namespace} --abandon -y`);
  await world.api.delete(CF.space, "own", { namespace });
  await world.untilGone(CF.space, "own", { namespace });
  const purge = `purge orphan db -n ${namespace} -y`;
  expect(await fails(world, purge)).toContain("Create a Space or ClusterSpace with other in spec.guid");
  await givenSpace(world, "spare", { guid: "other" });

  const { labels } = platform.named("instance/db").metadata;
  const owner = labels[`${CF_PREFIX}/owner`];
  labels[`${CF_PREFIX}/owner`] = "elsewhere";
  expect(await fails(world, purge)).toContain("taken by another object, whose UID is elsewhere");
  labels[`${CF_PREFIX}/owner`] = owner;
  platform.intercept = ({ url }) =>
    url.pathname === "/" ? undefined : { status: 404, body: { errors: [{ detail: "not found" }] } };
  expect(await fails(world, purge)).toContain("neither it nor its space");
  platform.intercept = undefined;
  expect(deletions(cf)).toEqual([]);
  expect(await says(world, purge)).toContain(`Through: space/spare in ${world.namespace}`);
  expect([deletions(cf), await orphans(world)]).toEqual([["instance/db"], []]);
});
