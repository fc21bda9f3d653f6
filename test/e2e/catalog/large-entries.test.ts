import stringWidth from "string-width";
import { expect } from "vitest";
import { test } from "../../support/world.ts";
import { quietly, rowsOf } from "./support.ts";

// As in the catalogs of public clouds: long names, many tags, prose, and choices by the dozen.
const longName = "cloud-postgres-16-standby-pair-from-a-running-primary";
const zones = Array.from({ length: 60 }, (_, index) => `region-${index}/zone-a`);
const properties = {
  MaintenanceWindowStartingZone: { type: "string", enum: zones, description: "Where it runs. ".repeat(12) },
  size: { type: "integer", default: 10 },
};
const service = (name, description, tags, plans) => ({
  id: name,
  name,
  description,
  tags,
  bindable: true,
  plans: plans.map((plan) => ({
    id: `${name.slice(-8)}-${plan}`,
    name: plan,
    description: `The ${plan} tier, ${"for work that needs steady throughput ".repeat(3)}`,
    schemas: { service_instance: { create: { parameters: { type: "object", properties } } } },
  })),
});
const catalog = {
  services: [
    service(
      longName,
      "Two servers in different regions, one of which takes over when the other one fails",
      ["Cloud", "Relational", "Database", "Disaster Recovery", "Migration", "Failover Group"],
      ["small", "business-critical"],
    ),
    service("mysql", "管理されたデータベース".repeat(6), ["ServiceType=mysql", "database"], ["small"]),
    service("queue", "Messages in order", [], ["fifo"]),
  ],
};

test("listings and descriptions fit the terminal with names whole, and a pipe gets a line a row", {
  tags: ["long"],
}, async ({ world }) => {
  await world.registerBroker({ catalog });
  await world.givenInstance("orders", { class: longName, plan: "business-critical" });
  const screen = async (args, columns) => {
    const { code, output } = await world.terminal(args, { columns }).result;
    expect(code, output).toBe(0);
    expect(output.split("\n").filter((line) => stringWidth(line) > columns)).toEqual([]);
    expect(output).toContain(longName);
    return output;
  };
  const listings = ["marketplace", "get classes", "get plans -o wide", "get instances", "get types -o wide"];
  const descriptions = [`describe class ${longName}`, "describe instance orders"];
  for (const args of [...listings, ...descriptions]) await Promise.all([screen(args, 80), screen(args, 120)]);

  expect(await screen("marketplace standby", 80)).toBe(
    [
      longName,
      "  Two servers in different regions, one of which takes over when the other one",
      "  fails",
      "  type: (cloud,relational,database,disaster recovery,migration,failover group)",
      "  broker: acme",
      "  PLANS               COST",
      "  business-critical   paid",
      "  small               paid",
      "",
    ].join("\n"),
  );
  const plan = await screen(`describe plan ${longName}/small`, 80);
  expect(plan.match(/region-\d+\/zone-a/g)).toEqual(zones);
  expect(plan).toMatch(/\n\n {2}size +integer +10\n/);

  const piped = rowsOf(await quietly(world, "get plans"));
  expect(piped.map(({ NAME }) => NAME)).toEqual(["business-critical", "small", "small", "fifo"]);
  expect(piped[0]).toMatchObject({ NAMESPACE: "", CLASS: longName, DEFAULT: "" });
});

test("a search finds plans by parts of their names, aliases, types, tags and descriptions", async ({
  world,
}) => {
  await world.registerBroker({ catalog });
  await world.svcat("set class queue --alias inbox --type broker");
  const found = async (args) =>
    JSON.parse(await quietly(world, `marketplace ${args} -o json`)).flatMap(({ spec, plans }) =>
      plans.map((plan) => `${spec.externalName}/${plan.spec.externalName}`),
    );
  const databases = [`${longName}/business-critical`, `${longName}/small`, "mysql/small"];
  expect(await found("database")).toEqual(databases);
  expect(await found("--type database")).toEqual(databases);
  expect(await found("post SM")).toEqual([`${longName}/small`]);
  expect(await found("mysql/small")).toEqual(["mysql/small"]);
  expect(await found("データ")).toEqual(["mysql/small"]);
  for (const words of ["inbox", "broker", "'order messages'"])
    expect(await found(words)).toEqual(["queue/fifo"]);
  expect(await quietly(world, "get classes --type database -o name")).toBe(
    `class/${longName}\nclass/mysql\n`,
  );
  expect(await world.svcat("marketplace post '.*'")).toEqual({
    code: 0,
    stdout: "",
    stderr: 'No services match "post .*".\n',
  });

  const guided = world.terminal("provision db --dry-run");
  await guided.waitFor("queue/fifo");
  guided.type("post sm");
  await guided.waitFor(/post sm\n.*primary\/small.*\n\s*\n/);
  guided.type("\r");
  expect((await guided.result).output).toContain(`provision db --class ${longName} --plan small`);
});
