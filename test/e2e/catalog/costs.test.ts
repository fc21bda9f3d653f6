import { expect } from "vitest";
import { test } from "../../support/world.ts";
import { quietly, rowsOf } from "./support.ts";

const prices = {
  monthly: [{ amount: { usd: 99, eur: 90 }, unit: "MONTHLY" }],
  yearly: [{ amount: { usd: 12000 }, unit: "YEARLY" }],
  hourly: [{ amount: { usd: 0.5 }, unit: "HOURLY" }],
  metered: [{ amount: { usd: 0.1 }, unit: "1GB" }],
  unstated: undefined,
  gratis: undefined,
};
const plans = Object.entries(prices).map(([name, costs]) => ({
  id: name,
  name,
  description: name,
  free: name === "gratis",
  metadata: { costs },
}));
const catalog = {
  services: [{ id: "db", name: "db", description: "Data", bindable: true, plan_updateable: true, plans }],
};
const costsIn = (table) => Object.fromEntries(rowsOf(table).map((row) => [row.NAME, row.COST]));

test("every price counts in the totals, or is counted beside them", async ({ world }) => {
  await world.registerBroker({ catalog });
  await Promise.all(plans.map(({ name }) => world.givenInstance(name, { class: "db", plan: name })));
  await world.givenBinding("app", "unstated");
  const shown = {
    monthly: "90 EUR/month or 99 USD/month",
    yearly: "12000 USD/year",
    hourly: "0.5 USD/hour",
    metered: "0.1 USD (1GB)",
    unstated: "paid",
    gratis: "",
  };
  expect(costsIn(await quietly(world, "get plans"))).toEqual({ ...shown, gratis: "free" });
  expect(costsIn(await quietly(world, "get instances -o wide"))).toEqual(shown);
  expect(await quietly(world, "describe instance unstated")).toMatch(/^Cost: +paid$/m);

  const total = "an estimated 1,464 USD/month, plus 2 instances with no monthly price";
  const abandoned = await world.svcat(`deprovision ${Object.keys(prices).join(" ")} --abandon --cascade -y`);
  expect(abandoned.code, abandoned.stderr).toBe(0);
  expect(abandoned.stderr).toContain(`THE COST IS ${total.toUpperCase()}.`);
  expect(abandoned.stderr).toMatch(/instance\/unstated .* paid\n/);

  const [table, footer] = (await quietly(world, "get orphans")).split("\n\n");
  expect([costsIn(table), footer]).toEqual([{ ...shown, app: "" }, `Total: ${total}\n`]);
  expect(JSON.parse(await quietly(world, "get orphans -o json"))).toMatchObject({
    monthlyTotals: [{ amount: 1464, currency: "USD", unit: "MONTHLY" }],
    unpriced: 2,
    partlyPriced: 0,
  });
  expect(await quietly(world, "describe orphan unstated")).toMatch(/^Cost: +paid$/m);
});

test("provision and update state a price, and the guided provision asks about it", async ({ world }) => {
  const broker = await world.registerBroker({ catalog });
  const said = async (args) => {
    const { code, stderr } = await world.svcat(args);
    expect(code, stderr).toBe(0);
    return stderr;
  };
  expect(await said("provision a --plan db/gratis --dry-run")).toBe("");
  expect(await said("provision a --plan db/hourly --dry-run")).toBe("Plan db/hourly costs 0.5 USD/hour.\n");
  await world.givenInstance("a", { class: "db", plan: "hourly" });
  expect(await said("update instance a --plan hourly")).toBe("");
  expect(await said("update instance a --plan unstated --wait")).toContain(
    "Plan db/unstated is paid, and its broker states no price.\n",
  );
  await broker.expectCalls("update");

  for (const [answer, code, calls] of [
    ["n", 3, []],
    ["y", 0, ["provision"]],
  ] as const) {
    const terminal = world.terminal("provision b --wait");
    await terminal.waitFor("db/unstated (paid, broker acme)");
    terminal.type("year");
    await terminal.waitFor(/year\n.*db\/yearly.*\n\s*\n/);
    terminal.type("\r");
    await terminal.waitFor("Plan db/yearly costs 12000 USD/year. Go on?");
    terminal.type(`${answer}\r`);
    expect((await terminal.result).code).toBe(code);
    await broker.expectCalls(...calls);
  }
});
