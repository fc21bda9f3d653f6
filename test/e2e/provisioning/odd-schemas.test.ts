import { expect } from "vitest";
import { catalogWith, fails, succeeds } from "../../support/provisioning.ts";
import { test } from "../../support/world.ts";

const basic = "provision db --class acme-mysql --plan basic";

test("odd rules are left to the broker, their neighbours are checked, and -p takes JSON", async ({
  world,
}) => {
  const properties = {
    replicas: { type: "integer", enum: ["0", "1"] },
    owner: { type: "string", pattern: "^[[:alnum:]]+$" },
    region: { type: "string", oneOf: [{ enum: ["north"], title: "North" }, { enum: ["south"] }] },
    rules: { type: "array", items: { type: "object" } },
    zones: { type: "array" },
  };
  const broker = await world.registerBroker({ catalog: catalogWith({ create: { properties } }) });
  expect((await succeeds(world, "describe plan acme-mysql/basic")).stdout).toMatch(
    /replicas .*contradicts itself/,
  );
  await fails(world, `${basic} -p replicas=1,owner=abc,region=North`, 1, [
    'region must be one of "north", "south" ("North" from --param); did you mean "north"?',
  ]);
  await fails(world, `${basic} -p other=a,b`, 2, "A comma starts a new parameter");

  const rules = [{ name: "a", when: "x=1,y=2" }, { name: "b" }];
  const given = `rules=${JSON.stringify(rules)},zones=a,b,replicas=1,owner=abc,free={"a":1,"b":2}`;
  const { stderr } = await succeeds(world, [...basic.split(" "), "-p", given]);
  expect(stderr.match(/^warning: .*/gm)).toEqual([
    expect.stringContaining("free is sent as text"),
    expect.stringMatching(/owner is left for the broker .* another engine/),
    expect.stringMatching(/replicas is left for the broker .* contradicts itself/),
  ]);
  expect((await broker.expectCalls("provision"))[0].body.parameters).toEqual({
    ...{ rules, zones: ["a", "b"], replicas: 1, owner: "abc" },
    free: '{"a":1,"b":2}',
  });
});
