// Installs Kubernetes, and whatever else is named, ahead of its use: prefetch.ts [VERSION | PROGRAM:PACKAGE]...
import { findPrograms, kubernetesVersion, WITHOUT_CONTROLLER_MANAGER } from "./cluster/programs.ts";
import { findMoto } from "./operators/ack/moto.ts";
import { findPostgresql } from "./operators/crossplane/postgresql.ts";
import { binaryOf } from "./operators/harness/definition.ts";
import { findRabbitmqServer } from "./operators/rabbitmq/server.ts";
import { condaTool } from "./tools.ts";

try {
  if (binaryOf("rabbitmq")) await findRabbitmqServer();
  if (binaryOf("ack")) await findMoto();
  if (binaryOf("sql")) await findPostgresql();
  for (const wanted of [kubernetesVersion(), ...process.argv.slice(2)]) {
    const [name = "", spec] = wanted.split(":");
    if (spec) await condaTool(name, spec);
    else if (!(await findPrograms(name)).controllerManager)
      console.error(`warning: ${WITHOUT_CONTROLLER_MANAGER}`);
  }
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
