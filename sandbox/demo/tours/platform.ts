// The tour of an operator that stands in front of a platform with brokers of its own.

import type { Cluster } from "../../cluster/cluster.ts";
import type { CloudFoundry } from "../../operators/cf/cloud-foundry.ts";
import type { RunningOperator } from "../../operators/harness/running.ts";
import type { ServiceManager } from "../../service-manager/service-manager.ts";
import { platformRemote } from "../remote.ts";
import { expectHeld, type Guide, type Scene } from "../tour.ts";

interface Names {
  title: string;
  /** What `sync broker` takes. */
  broker: string;
}

export function platformScene(
  cluster: Cluster,
  operator: RunningOperator<ServiceManager | CloudFoundry>,
  names: Names,
): Scene {
  const { platform } = operator;
  const services = (): string[] => [...platform.services].map(({ name }) => name);
  const operations = ["create", "update", "delete"];
  return {
    cluster,
    remote: platformRemote({ faults: platform.faults, operations, ways: ["rejected", "fails"], services }),
    tell: (guide) => tellStory(guide, names, (...held) => expectHeld(names.title, services(), held)),
    async stop() {
      await operator.stop();
      await Promise.all([platform.stop(), cluster.workspace.remove()]);
    },
  };
}

async function tellStory(
  { run, narrate }: Guide,
  { title }: Names,
  expectServices: (...held: string[]) => void,
): Promise<void> {
  narrate("A developer provisions a database and binds it.");
  await run("provision db --class postgres --plan small --wait");
  await run("bind db --name app --wait");
  await run("describe binding app");
  expectServices("instance/db", "binding/app");

  narrate(`The objects are abandoned. ${title} still holds the service, so a record is kept.`);
  await run("deprovision db --abandon --cascade -y");
  await run("get orphans");
  expectServices("instance/db", "binding/app");
}
