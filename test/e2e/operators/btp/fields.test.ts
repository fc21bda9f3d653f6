import { expect } from "vitest";
import { OPERATOR_NAMESPACE } from "../../../../sandbox/operators/btp/client.ts";
import { fails, givenBtp, refuses, succeeds, svcat, test } from "../fixtures.ts";
import { PROVISION, passwordIn, useSubaccount } from "./support.ts";

test("each flag of provision reaches Service Manager, and shows in describe", async ({ world, btp }) => {
  await useSubaccount(world, btp, "team", { name: "team-access", namespace: OPERATOR_NAMESPACE });
  // biome-ignore format: a table
  for (const [name, flags, service, shown] of [
    ["a", "--class logs --plan lite --plan-id logs-next-lite", { fields: { service_plan_id: "logs-next-lite" } }, /Plan ID: +logs-next-lite/],
    ["b", "--class postgres --plan small --data-center eu20", { fields: { service_plan_id: "postgres-eu20-small" } }, /Data center: +eu20/],
    ["c", "--class postgres --plan small --access-secret team-access", { subaccount: "team" }, /Access Secret: +team-access/],
    ["d", "--class postgres --plan large --shared", { fields: { shared: true } }, /Shared: +yes/],
    ["e", "--class postgres --plan small --external-name Orders", { name: "instance/Orders" }, /BTP name: +Orders/],
  ]) {
    await succeeds(world, `provision ${name} ${flags} --wait`);
    const made = btp.platform.find(({ fields }) => fields.labels._k8sname[0] === name);
    expect({ ...made }).toMatchObject(service);
    expect(await succeeds(world, `describe instance ${name}`)).toMatch(shown);
    expect(await succeeds(world, `provision ${name} ${flags}`)).toContain("unchanged");
  }
  expect(await refuses(world, `provision e ${PROVISION} --external-name other`)).toContain("externalName");
  expect(await refuses(world, `provision f ${PROVISION} --external-name "it's"`, 2)).toContain(
    "single quote",
  );
});

test("an instance that cannot be shared is not shown as ready", async ({ world, btp: _ }) => {
  expect(await fails(world, `provision db ${PROVISION} --shared --wait`)).toMatch(
    /ShareNotSupported.*spec.shared/,
  );
  expect(await succeeds(world, "get instances")).toContain("Failed (ShareNotSupported)");
  expect((await svcat(world, "doctor")).stdout).toContain("refuses to share it");
});

test("bind reaches an instance in another namespace", async ({ world, btp }) => {
  await givenBtp(world, "db");
  const other = await world.newNamespace();
  const bind = `bind db -n ${other} --instance-namespace ${world.namespace} --external-name far`;
  await succeeds(world, `${bind} --wait`);
  expect(btp.platform.named("binding/far").fields.credentials.password).toBe(
    await passwordIn(world, "db", other),
  );
  expect(await succeeds(world, `describe binding db -n ${other}`)).toMatch(
    new RegExp(`BTP name: +far\n *Instance namespace: +${world.namespace}`),
  );
  expect(await succeeds(world, bind)).toContain("unchanged");
  expect(await refuses(world, `bind db -n ${other} --operator btp`)).toContain("serviceInstanceNamespace");
  expect(await refuses(world, `${bind} --operator service-catalog`, 2)).toContain("does not apply");
});
