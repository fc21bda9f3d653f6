// Every worker runs this file, and takes the next command line that no other has.

import { afterAll, expect, test } from "vitest";
import type { CrdSet } from "../../sandbox/cluster/crds.ts";
import { ACK_CRDS, SQS_QUEUE } from "../../sandbox/operators/ack/kinds.ts";
import { BTP, CF, OPERATOR_CRDS } from "../../sandbox/operators/crds.ts";
import { crossplaneCrds, MANAGED } from "../../sandbox/operators/crossplane/kinds.ts";
import { type Sandbox, startSandbox } from "../../sandbox/sandbox.ts";
import { scenarios as ack } from "./ack.ts";
import { scenarios as crossplane } from "./crossplane.ts";
import { dayTwo } from "./day-two.ts";
import { faultsLeftFor, runLine } from "./matrix.ts";
import { scenarios as operators } from "./operators.ts";
import { claim } from "./results.ts";
import { scenarios as serviceCatalog } from "./service-catalog.ts";
import type { Scenario } from "./trial.ts";

const PLATFORMS = Object.values(OPERATOR_CRDS);
const CLOUDS = [ACK_CRDS, ...crossplaneCrds()];

const offering = { serviceOfferingName: "postgres", servicePlanName: "small" };
const ofBtp = { kind: BTP.instance, spec: offering };
const ofCf = { kind: CF.instance, spec: { ...offering, spaceName: "dev" } };
const ofAck = { kind: SQS_QUEUE, spec: { queueName: "db" } };
const ofCrossplane = { kind: MANAGED.database, spec: { forProvider: {} } };

// The longest lines of each cluster come first, so that the workers end together.
const groups: [operator: string, CrdSet[], bystander: Scenario["bystander"], Scenario[]][] = [
  ["rabbitmq", PLATFORMS, ofBtp, dayTwo("rabbitmq")],
  ["cf", PLATFORMS, ofBtp, dayTwo("cf")],
  ["rabbitmq", PLATFORMS, ofBtp, operators.rabbitmq],
  ["btp", PLATFORMS, ofCf, [...dayTwo("btp"), ...operators.btp]],
  ["cf", PLATFORMS, ofBtp, operators.cf],
  ["service-catalog", CLOUDS, ofAck, dayTwo("service-catalog")],
  ["crossplane", CLOUDS, ofAck, crossplane],
  ["ack", CLOUDS, ofCrossplane, ack],
  ["service-catalog", CLOUDS, ofAck, serviceCatalog],
];

let current: { crds: CrdSet[]; sandbox: Sandbox } | undefined;
afterAll(() => current?.sandbox.stop());

/** An idle sandbox costs CPU too, so a worker has one at a time. */
async function sandboxWith(crds: CrdSet[]): Promise<Sandbox> {
  if (current?.crds === crds) return current.sandbox;
  await current?.sandbox.stop();
  current = { crds, sandbox: await startSandbox(undefined, crds) };
  return current.sandbox;
}

for (const [operator, crds, bystander, scenarios] of groups) {
  for (const each of scenarios) {
    const scenario = { ...each, bystander, name: `${operator} ${each.name}` };
    // Beside Crossplane and ACK, a command line must keep its meaning with no such flag.
    if (crds === PLATFORMS) scenario.command += ` --operator ${operator}`;
    test(scenario.name, async ({ skip }) => {
      skip(!claim(scenario.name) || faultsLeftFor(scenario).length === 0);
      expect(await runLine(await sandboxWith(crds), scenario)).toEqual([]);
    });
  }
}
