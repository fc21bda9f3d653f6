import { expect } from "vitest";
import { MANAGED } from "../../../../sandbox/operators/crossplane/kinds.ts";
import { givenWorkload, using } from "../../../support/workloads.ts";
import { succeeds, svcat } from "../support.ts";
import { givenComposite, orphans, test } from "./fixture.ts";

test("usage counts a composite once, and bulk changes reach it only under --operator", async ({
  world,
  provider,
  core: _,
}) => {
  await Promise.all(["shop", "old"].map((name) => givenComposite(world, name)));
  await givenWorkload(world, "Deployment", "web", using.env("shop"));
  await succeeds(world, "set plan standard --cost 40EUR --operator crossplane");
  await succeeds(world, "deprovision appdatabase/old --abandon -y");
  const { items, monthlyTotals } = JSON.parse(await succeeds(world, "usage -o json"));
  expect(items.map(({ orphan, consumers }) => [orphan, consumers.length])).toEqual([
    [true, 0],
    [false, 1],
  ]);
  expect(monthlyTotals).toMatchObject([{ amount: 80, currency: "EUR" }]);

  for (const line of ["deprovision --all -y", "purge orphan --all -y"])
    expect(await svcat(world, line)).toMatchObject({
      code: 0,
      stdout: "",
      stderr: expect.stringContaining("--operator crossplane"),
    });
  expect([(await world.api.list(MANAGED.database)).length, provider.platform.takeLosses()]).toEqual([1, []]);

  const { stdout, stderr } = await svcat(world, "deprovision --all --operator crossplane --wait -y");
  expect(stderr).toContain("is used by deployment/web");
  expect(stdout).toMatch(/appdatabase.*\/shop deleted\n$/);
  expect(provider.platform.takeLosses()).toHaveLength(2);
  await succeeds(world, "purge orphan --all --operator crossplane -y");
  expect([await orphans(world), provider.platform.takeLosses().length]).toEqual([[], 2]);
});
