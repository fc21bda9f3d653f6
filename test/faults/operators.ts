import { expect } from "vitest";
import { BtpStandIn } from "../../sandbox/operators/btp.ts";
import { CfStandIn } from "../../sandbox/operators/cf.ts";
import { BTP, CF, RABBITMQ, RABBITMQ_CLUSTER } from "../../sandbox/operators/crds.ts";
import { RabbitmqStandIn } from "../../sandbox/operators/rabbitmq.ts";
import { givenBtp, givenCf, givenSpace, givenTopology, isUp } from "../e2e/operators/fixtures.ts";
import type { World } from "../support/world.ts";
import { prepareWith } from "./in-process.ts";
import { openRecords, type Provider } from "./invariants.ts";
import type { Scenario } from "./trial.ts";

const operators = [
  {
    name: "cf",
    StandIn: CfStandIn,
    kind: CF.instance,
    offering: "--class postgres --plan small --space dev",
    prepare: (world) => givenSpace(world, "dev", { guid: "space-guid" }),
    instance: (world) => givenCf(world, "db"),
  },
  {
    name: "btp",
    StandIn: BtpStandIn,
    kind: BTP.instance,
    offering: "--class postgres --plan small",
    prepare: async () => {},
    instance: (world) => givenBtp(world, "db"),
  },
  {
    name: "rabbitmq",
    StandIn: RabbitmqStandIn,
    kind: RABBITMQ.queue,
    offering: "--class queue --rabbitmq-cluster rabbit",
    prepare: (world) => world.api.create(RABBITMQ_CLUSTER, { metadata: { name: "rabbit" }, spec: {} }),
    instance: (world) => givenTopology(world, RABBITMQ.queue, "db"),
  },
];

export const scenarios: Scenario[] = operators.flatMap(
  ({ name, StandIn, kind, offering, prepare, instance }) => {
    const given =
      (...steps: ((world: World) => Promise<unknown>)[]) =>
      async (world: World): Promise<Provider> => {
        await prepare(world);
        const standIn = await new StandIn(world.api).start();
        world.onCleanUp(() => standIn.stop().then(() => expect(standIn.crashes).toEqual([])));
        for (const step of steps) await step(world);
        return {
          kinds: [kind],
          settled: () => standIn.pause().then(() => standIn.resume()),
          services: () => [...standIn.platform.services].map((service) => service.name),
          deletions: () => standIn.platform.calls.delete.length,
          standsFor: ({ metadata, object = metadata }, service) => service.endsWith(`/${object.name}`),
        };
      };
    const abandon = "deprovision db --abandon -y --ignore-not-found";
    const abandoned = (world: World) => prepareWith(world, `${abandon} --operator ${name}`);
    const ends = (states: boolean[], records: number) => async (world: World) =>
      expect([(await world.api.list(kind)).map(isUp), (await openRecords(world)).length]).toEqual([
        states,
        records,
      ]);

    return [
      {
        name: "provision",
        command: `provision db ${offering} --wait`,
        given: given(),
        finished: ends([true], 0),
        services: 1,
      },
      {
        name: "deprovision --abandon",
        command: abandon,
        given: given(instance),
        finished: ends([], 1),
        services: 1,
      },
      {
        name: "adopt",
        command: "adopt db",
        given: given(instance, abandoned),
        finished: ends([true], name === "rabbitmq" ? 1 : 0),
        services: 1,
      },
    ].map((each) => ({
      ...each,
      name: `${name} ${each.name}`,
      command: `${each.command} --operator ${name}`,
    }));
  },
);
