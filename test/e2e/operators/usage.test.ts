import { expect } from "vitest";
import { BTP, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { givenWorkload, using } from "../../support/workloads.ts";
import {
  deletions,
  given,
  givenBtp,
  givenCf,
  givenCfBinding,
  givenTenant,
  refuses,
  succeeds,
  test,
} from "./fixtures.ts";

test("usage prices every platform's services, in as many requests for eight namespaces as for four", {
  tags: ["long"],
}, async ({ world, btp: _btp, cf: _cf, rabbitmq: _rabbitmq }) => {
  const addTeams = (count: number) =>
    Promise.all(
      Array.from({ length: count }, async () => {
        const { namespace, add } = await givenTenant(world);
        await Promise.all([
          givenBtp(world, "db", { namespace }, { externalName: namespace }),
          add(RABBITMQ.queue, "jobs", { name: namespace, type: "quorum" }),
        ]);
        return namespace;
      }),
    );
  const [[team]] = await Promise.all([addTeams(4), givenCf(world, "orders")]);
  await givenCfBinding(world, "orders", "orders");
  await given(
    world,
    BTP.binding,
    "borrowed",
    { serviceInstanceName: "db", serviceInstanceNamespace: team },
    { wait: false },
  );
  await givenWorkload(world, "Deployment", "web", using.envFrom("borrowed"));
  await givenWorkload(world, "Job", "import", using.envFrom("orders"));
  await world.newNamespace("svcat-catalog");
  await succeeds(world, "set plan queue/quorum --cost 2EUR --scope cluster --operator rabbitmq");

  const report = async () => {
    const { kubeconfig, requests } = await world.proxy();
    const { items } = JSON.parse(await succeeds(world, "usage -A --by plan -o json", { kubeconfig }));
    const totals = items.map(({ name, services, unused, monthlyTotals }) => [
      name,
      services,
      unused,
      monthlyTotals[0]?.amount,
    ]);
    return { totals, requests: requests.length };
  };
  const few = await report();
  expect(few.totals).toEqual([
    ["postgres/small", 5, 3, 150],
    ["queue/quorum", 4, 0, 8],
  ]);
  await addTeams(4);
  expect(await report()).toEqual({
    totals: [
      ["postgres/small", 9, 7, 270],
      ["queue/quorum", 8, 0, 16],
    ],
    requests: few.requests,
  });

  const own = await succeeds(world, `usage -n ${team}`);
  expect(own).toMatch(new RegExp(`^instance/db .* 30 EUR +1 +${world.namespace}:deployment/web `, "m"));
  expect(own).toMatch(/^queue\/jobs .* 2 EUR +0 +<unknown> /m);
  expect(await succeeds(world, "usage")).toMatch(/^instance\/orders .* 30 EUR +1 +job\/import /m);
  expect(await succeeds(world, "get instances -A --broker dev -o name")).toBe("instance/orders\n");
  expect(await succeeds(world, `describe instance db -n ${team}`)).toMatch(/^Created by: +admin$/m);
});

test("provision --update converges on every platform, and deprovision -l removes it all", {
  tags: ["long"],
}, async ({ world, btp, cf, rabbitmq }) => {
  const states = {
    db: [
      "--class postgres --plan small --operator btp -p a=1",
      "--class postgres --plan large --operator btp -p b=2",
    ],
    store: [
      "--class postgres --plan small --space dev -p a=1",
      "--class postgres --plan small --space dev -p b=2",
    ],
    home: [
      "--class vhost --operator rabbitmq -p defaultQueueType=classic",
      "--class vhost --operator rabbitmq -p defaultQueueType=quorum",
    ],
  };
  await Promise.all(
    Object.entries(states).map(async ([name, [first, second]]) => {
      for (const [flags, result] of [
        [first, "created"],
        [second, "updated"],
        [second, "unchanged"],
      ])
        expect(
          await succeeds(world, `provision ${name} ${flags} --label preview=7 --update --wait`),
        ).toContain(`/${name} ${result}`);
      for (const result of ["created", "unchanged"])
        expect(await succeeds(world, `bind ${name} --label preview=7 --wait --max-retries 1`)).toContain(
          `binding/${name} ${result}`,
        );
    }),
  );
  const { spec } = await world.api.get(BTP.instance, "db");
  expect([spec.servicePlanName, spec.parameters]).toEqual(["large", { b: "2" }]);
  expect(
    await refuses(world, `provision store ${states.store[1].replace("small", "large")} --update`),
  ).toContain("plan");
  expect((await succeeds(world, "get bindings -l preview=7 -o name")).trim().split("\n")).toHaveLength(3);

  expect(await refuses(world, "update broker dev --url https://example.com --operator cf")).toContain(
    "Edit the Secret",
  );

  const { results } = JSON.parse(
    await succeeds(world, "deprovision -l preview=7 --cascade --wait -y -o json"),
  );
  expect(results.map(({ result }) => result)).toEqual(Array(6).fill("deleted"));
  for (const operator of [btp, cf, rabbitmq]) expect(deletions(operator).length).toBeGreaterThanOrEqual(2);
});
