// Every name that is printed is accepted wherever that thing is an argument or the value of a flag.

import { expect } from "vitest";
import { RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { givenTopology } from "../../e2e/operators/fixtures.ts";
import type { Scenarios, Scene } from "../scene.ts";
import { givenBroker, startCf, startRabbitmq } from "../support.ts";

/** Puts each name that the listing prints in the place of `%`. What each line prints must name the same thing. */
async function roundTrip({ prepare }: Scene, listing: string, expected: string[], lines: string[]) {
  const names = (await prepare(`${listing} -o name`)).stdout.trim().split("\n");
  expect(names).toEqual(expected);
  for (const name of names) {
    for (const line of lines) {
      const { text } = await prepare(line.replaceAll("%", name));
      expect(text, line).not.toMatch(/^No (?!problems).* found|not found|no class/m);
      if (line.endsWith("% -o name")) expect(text, line).toContain(name);
    }
  }
}

export const scenarios: Scenarios = {
  "the names of the catalog": async (scene) => {
    const { world, prepare, run } = scene;
    const broker = await givenBroker(world);
    broker.setCatalog(({ services }) => services.pop());
    await world.relist();
    await Promise.all([world.givenInstance("db"), world.givenInstance("big", { plan: "premium" })]);
    await prepare("set default-plan acme-mysql/basic --scope cluster");
    const edit = "--scope cluster --dry-run";

    await roundTrip(
      scene,
      "marketplace",
      ["class/acme-mysql"],
      [
        "get % -o name",
        "get class % -o name",
        "describe % -o name",
        "describe class % -o name",
        "get plans --class %",
        "get plan basic --class %",
        "get instances --class %",
        "provision x --class % --dry-run",
        `set % --alias a ${edit}`,
        `set class % --alias a ${edit}`,
        `unset default-plan % ${edit}`,
        `create class x --from % ${edit}`,
      ],
    );
    await roundTrip(
      scene,
      "get plans",
      ["plan/acme-mysql/basic", "plan/acme-mysql/premium"],
      [
        "get % -o name",
        "get plans % -o name",
        "describe % -o name",
        "describe plan --class class/acme-mysql % -o name",
        "get instances --plan %",
        "provision x --plan % --dry-run",
        "provision x --class acme-mysql --plan % --dry-run",
        "update instance db --plan % --dry-run",
        "adopt x --external-id a --plan % --operator service-catalog --dry-run",
        `set % --alias a ${edit}`,
        `set plan % --alias a ${edit}`,
        `set default-plan % ${edit}`,
        `unset default-plan % ${edit}`,
        `create plan x --from % ${edit}`,
      ],
    );
    await roundTrip(
      scene,
      "get types",
      ["type/mysql"],
      [
        "get % -o name",
        "get types % -o name",
        "get classes --type %",
        "get plans --type %",
        "get instances --type %",
        "marketplace --type %",
        "provision x --type % --dry-run",
        `unset default-plan --type % ${edit}`,
      ],
    );
    await roundTrip(
      scene,
      "get brokers",
      ["broker/acme"],
      [
        "get % -o name",
        "get brokers % -o name",
        "describe % -o name",
        "describe broker % -o name",
        "wait %",
        "doctor %",
        "sync % --dry-run",
        "sync broker % --dry-run",
        `register % --url ${broker.url} ${edit}`,
        `deregister % ${edit}`,
        "get classes --broker %",
        "marketplace --broker %",
        "provision x --type mysql --broker % --dry-run",
      ],
    );
    // Tables and completions leave the kind out.
    expect((await prepare("get instances --plan acme-mysql/premium -o name")).stdout).toBe("instance/big\n");
    expect((await run("get instances --class class/ -o name")).stdout).toBe("");
  },

  "the names of instances and bindings": async (scene) => {
    const { world, run } = scene;
    await Promise.all([givenBroker(world), startRabbitmq(world), startCf(world)]);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    // Namesakes, so that the kind in a name matters.
    await Promise.all([RABBITMQ.queue, RABBITMQ.vhost].map((kind) => givenTopology(world, kind, "shop")));
    const anyKind = ["get % -o name", "describe % -o name", "wait %", "doctor %", "retry %"];

    await roundTrip(
      scene,
      "get instances",
      ["instance/db", "queue/shop", "vhost/shop"],
      [
        ...anyKind,
        "get instances % -o name",
        "describe instance % -o name",
        "deprovision % --dry-run",
        "set deletion-policy % retain --dry-run",
      ],
    );
    await roundTrip(
      scene,
      "get instances --operator service-catalog",
      ["instance/db"],
      [
        "touch % --dry-run",
        "touch instance % --dry-run",
        "update % -p backup=true --dry-run",
        "update instance % -p backup=true --dry-run",
        "provision % --plan acme-mysql/basic",
        "bind % --dry-run",
        "unbind % --dry-run",
        "set retry-policy % --max-retries 1 --dry-run",
        "unset retry-policy % --dry-run",
      ],
    );
    await roundTrip(
      scene,
      "get bindings",
      ["binding/app"],
      [
        ...anyKind,
        "get bindings % -o name",
        "describe binding % -o name",
        "get binding % --show-secrets -o env",
        "bind db --name % --dry-run",
        "unbind --name % --dry-run",
        "unbind % --dry-run",
      ],
    );
    await roundTrip(
      scene,
      "get spaces",
      ["space/dev"],
      ["get % -o name", "provision x --class postgres --plan small --space % --dry-run"],
    );

    const all = "instance/db queue/shop vhost/shop";
    for (const line of ["get", "get instances", "describe"]) {
      expect((await run(`${line} ${all} -o name`)).stdout.split("\n").join(" ").trim()).toBe(all);
    }
    expect(await run("get instances binding/app")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("binding/app is no instance"),
    });
  },
};
