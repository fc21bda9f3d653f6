import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import type { Workspace } from "../../cluster/processes.ts";
import { freePort, LOOPBACK } from "../../http.ts";
import { requireOwnNetwork } from "../../own-network.ts";
import { condaTool } from "../../tools.ts";
import { variableOf } from "../harness/definition.ts";
import { ADMIN, type Management, managementAt } from "./management.ts";

const PLUGINS = ["management", "shovel", "shovel_management", "federation", "federation_management"];

export async function findRabbitmqServer(): Promise<string> {
  const named = process.env.SVCAT_RABBITMQ_SERVER;
  return named ? resolve(named) : condaTool("rabbitmq-server", "rabbitmq-server=4.2.5");
}

/** A real, empty RabbitMQ, which ends with the workspace. */
export async function startRabbitmqServer(workspace: Workspace): Promise<Management> {
  requireOwnNetwork(variableOf("rabbitmq"));
  const program = await findRabbitmqServer();
  const home = workspace.path("rabbitmq");
  mkdirSync(home);
  const write = (name: string, content: string): string => {
    writeFileSync(join(home, name), content);
    return join(home, name);
  };
  const port = await freePort();
  const settings = [
    `listeners.tcp.1 = ${LOOPBACK}:${await freePort()}`,
    `management.tcp.ip = ${LOOPBACK}`,
    `management.tcp.port = ${port}`,
    `default_user = ${ADMIN.username}`,
    `default_pass = ${ADMIN.password}`,
  ];
  const PATH = dirname(program) + delimiter + process.env.PATH;
  const env = {
    PATH,
    HOME: home,
    LANG: "C.UTF-8",
    ERL_EPMD_PORT: String(await freePort()),
    RABBITMQ_NODENAME: "sandbox@localhost",
    RABBITMQ_DIST_PORT: String(await freePort()),
    RABBITMQ_CONFIG_FILE: write("rabbitmq.conf", `${settings.join("\n")}\n`),
    RABBITMQ_ENABLED_PLUGINS_FILE: write("plugins", `[${PLUGINS.map((name) => `rabbitmq_${name}`)}].`),
    RABBITMQ_MNESIA_BASE: join(home, "data"),
    RABBITMQ_LOG_BASE: home,
    RABBITMQ_LOGS: "-",
  };
  // Erlang would start a port mapper of its own, as a daemon that outlives the tests.
  workspace.run("epmd", [], env);
  const management = managementAt(`http://${LOOPBACK}:${port}`);
  await workspace
    .run(program, [], env)
    .ready(
      async () => (await management({ method: "GET", path: ["vhosts", "/"], login: ADMIN })).status === 200,
    );
  return management;
}
