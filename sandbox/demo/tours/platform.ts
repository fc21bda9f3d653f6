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
  /** The name of its class of MySQL. */
  mysql: string;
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
  { title, broker, mysql }: Names,
  expectServices: (...held: string[]) => void,
): Promise<void> {
  narrate(`An admin publishes the catalog of ${title}, and says which plan a "mysql" is.`);
  await run(`sync broker ${broker}`);
  await run(`set class ${mysql} --type mysql`);
  await run(`set default-plan ${mysql}/dedicated`);

  narrate("A developer needs no credentials to find a database, provision it by its type and bind it.");
  await run("marketplace");
  await run("provision db --type mysql -p storageGB=10 --wait");
  await run("bind db --name app --wait");
  await run("describe binding app");
  expectServices("instance/db", "binding/app");

  narrate(`An admin abandons the objects. ${title} still holds the service, so a record is kept.`);
  await run("deprovision db --abandon --cascade -y");
  await run("get orphans");
  await run("describe orphan db");
  expectServices("instance/db", "binding/app");

  narrate("Nobody wants it back, so it is purged, by the ID in its record.");
  await run("purge orphan db -y");
  expectServices();
}
