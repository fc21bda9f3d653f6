import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatPrice, readCosts } from "../../src/catalog/costs.ts";
import { estimateMonthly, formatTotal } from "../../src/catalog/estimate.ts";
import { readRecord } from "../../src/engine/ledger/format.ts";

const priced = (...charges) => ({
  free: false,
  costs: readCosts({ costs: charges.map(([amount, unit]) => ({ amount, unit })) }),
});

test.each([
  ["HOURLY", "12 USD/hour", "8,760"],
  ["per hour", "12 USD/hour", "8,760"],
  ["DAILY", "12 USD/day", "365"],
  ["Weekly", "12 USD/week", "52.14"],
  ["/month", "12 USD/month", "12"],
  ["ANNUALLY", "12 USD/year", "1"],
])("a price with the unit %s is converted to a month", (unit, price, total) => {
  const service = priced([{ usd: 12 }, unit]);
  expect([formatPrice(service), formatTotal([service])]).toEqual([price, `an estimated ${total} USD/month`]);
});

test("a price in two currencies counts once, in the one that the other prices use", () => {
  const either = priced([{ eur: 90, usd: 99 }, "MONTHLY"], [{ eur: 12, usd: 24 }, "YEARLY"]);
  expect(formatPrice(either)).toBe("90 EUR/month or 99 USD/month, 12 EUR/year or 24 USD/year");
  expect(formatTotal([either])).toBe("an estimated 101 USD/month");
  expect(formatTotal([either, priced([{ eur: 9 }, "MONTHLY"])])).toBe("an estimated 100 EUR/month");
  expect(formatTotal([priced([{ usd: 1 }, "MONTHLY"]), priced([{ eur: 9 }, "MONTHLY"])])).toBe(
    "an estimated 9 EUR/month and 1 USD/month",
  );
});

test("what cannot be converted is counted beside the total, and what is free is not", () => {
  const free = { costs: [], free: true };
  const unknown = { costs: [] };
  const metered = priced([{ usd: 1 }, "GB per hour"]);
  const mixed = priced([{ usd: 0.1 }, "MONTHLY"], [{ usd: 0.2 }, "MONTHLY"], [{ usd: 1 }, "1GB"]);
  expect(formatTotal([free, unknown, metered, mixed, priced([{ usd: "free" }, "MONTHLY"])])).toBe(
    "an estimated 0.30 USD/month, plus 3 instances with no monthly price and other charges on 1 instance",
  );
  expect(formatTotal([priced()])).toBe("unknown, for 1 instance with no monthly price");
  expect(formatTotal([free, unknown])).toBe("");
});

test("the costs in a record of the first release are converted too", () => {
  const stored = JSON.parse(
    readFileSync(new URL("../fixtures/ledger-record-v1.json", import.meta.url), "utf8"),
  );
  const costs = [
    { amount: 11000, currency: "EUR", unit: "YEARLY" },
    { amount: 12000, currency: "USD", unit: "YEARLY" },
    { amount: 0.5, currency: "USD", unit: "HOURLY" },
  ];
  const { record } = readRecord(JSON.stringify({ ...stored, costs }));
  expect(formatTotal([record])).toBe("an estimated 1,365 USD/month");
});

test("each charge is in exactly one total, whatever the order of the services", () => {
  const currencies = fc.subarray(["eur", "gbp", "usd"], { minLength: 1 });
  const property = fc.property(fc.array(fc.tuple(fc.nat(1000), currencies)), (prices) => {
    const services = prices.map(([amount, names]) =>
      priced([Object.fromEntries(names.map((name) => [name, amount])), "MONTHLY"]),
    );
    const { totals } = estimateMonthly(services);
    expect(totals.reduce((sum, { amount }) => sum + amount, 0)).toBe(
      prices.reduce((sum, [amount]) => sum + amount, 0),
    );
    expect(estimateMonthly(services.reverse()).totals).toEqual(totals);
  });
  fc.assert(property, { seed: 1 });
});
