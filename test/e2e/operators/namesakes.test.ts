import { expect } from "vitest";
import { BTP } from "../../../sandbox/operators/crds.ts";
import { given, givenBtp, givenCf, givenSpace, refuses, succeeds, svcat, test } from "./fixtures.ts";

const offering = "--class postgres --plan large";

test("BTP would take over an orphan's service or credentials by name", async ({ world, btp: _ }) => {
  await Promise.all(["r1", "prod", "test"].map((name) => givenBtp(world, name)));
  await given(world, BTP.binding, "app", { serviceInstanceName: "prod" });
  await succeeds(world, "deprovision r1 --abandon -y");
  await succeeds(world, "unbind --name app --abandon -y");
  await world.untilGone("secret", "app");
  const provision = `provision r1 ${offering} --operator btp`;
  expect(await refuses(world, provision)).toMatch(/take over the old service.*adopt r1/);
  expect(await refuses(world, "bind test --name app")).toMatch(/take over the old credentials.*adopt app/);
  await succeeds(world, `${provision} -n ${await world.newNamespace()} --dry-run`);
});

test("Cloud Foundry would never create a namesake in the orphan's space", async ({ world, cf: _ }) => {
  await givenCf(world, "db");
  await givenSpace(world, "other", { guid: "other" });
  await succeeds(world, "deprovision db --abandon -y");
  expect(await refuses(world, `provision db ${offering} --space dev`)).toMatch(/never be created.*adopt db/);
  expect(await svcat(world, `provision db ${offering} --space other --dry-run`)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("name of an orphan"),
  });
});

test("a RabbitMQ queue is shared with a warning, and an orphan's is not taken", async ({
  world,
  rabbitmq: _,
}) => {
  const queue = "--class queue --plan quorum --operator rabbitmq";
  await succeeds(world, `provision jobs ${queue} --wait`);
  const twin = `provision twin ${queue} -p name=jobs`;
  expect(await svcat(world, `${twin} --dry-run`)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("the same queue as queue/jobs"),
  });
  await succeeds(world, "deprovision jobs --abandon -y");
  expect(await refuses(world, twin)).toMatch(/would take over.*adopt jobs --name twin/);
  await succeeds(world, `provision jobs ${queue} --vhost other --dry-run`);
});
