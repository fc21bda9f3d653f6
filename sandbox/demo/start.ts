// npm start: brings up a sandbox, tells the story in it, and on a terminal hands it to the user.
import { spawn } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import chalk from "chalk";
import { writeKubeconfig } from "../api/kubeconfig.ts";
import { DemoBroker } from "../broker/broker.ts";
import { type Sandbox, startSandbox } from "../sandbox.ts";
import { onPath } from "../tools.ts";
import { BROKER_USAGE, writeBrokerCommand } from "./remote.ts";
import { tellStory } from "./story.ts";

/** An environment in which kubectl and svcat reach the sandbox, and write nothing outside it. */
async function furnish(
  { workspace, programs, api }: Sandbox,
  broker: DemoBroker,
): Promise<NodeJS.ProcessEnv> {
  const bin = workspace.path("bin");
  mkdirSync(bin);
  symlinkSync(programs.kubectl, join(bin, "kubectl"));
  for (const name of ["kubectl-svcat", "svcat"]) {
    symlinkSync(fileURLToPath(new URL(`../../bin/${name}.cjs`, import.meta.url)), join(bin, name));
  }
  await writeBrokerCommand(join(bin, "broker"), broker);
  const inherited = Object.entries(process.env).filter(([name]) => !/^(SVCAT_|KUBE|HELM_KUBE)/.test(name));
  return {
    ...Object.fromEntries(inherited),
    PATH: bin + delimiter + process.env.PATH,
    KUBECONFIG: writeKubeconfig(workspace.path("kubeconfig"), api.access),
    KUBECACHEDIR: workspace.path("kubectl-cache"),
    XDG_STATE_HOME: workspace.path("state"),
    HISTFILE: workspace.path("history"),
    PS1: "sandbox$ ",
  };
}

function run(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  return new Promise((resolve, reject) => {
    spawn(program, args, { env, stdio: "inherit" })
      .on("error", reject)
      .on("exit", (code) => resolve(code ?? 1));
  });
}

async function demonstrate(sandbox: Sandbox): Promise<void> {
  const broker = new DemoBroker();
  await broker.return();
  const env = await furnish(sandbox, broker);
  await tellStory({
    broker,
    narrate: (text) => console.log(`\n${chalk.cyan(`# ${text}`)}`),
    svcat: (args) => {
      console.log(`\n${chalk.bold(`$ kubectl svcat ${args.join(" ")}`)}`);
      return run("kubectl", ["svcat", ...args], env);
    },
  });
  if (!process.stdin.isTTY || !process.stdout.isTTY) return;
  console.log(`\nYour turn: kubectl and svcat in this shell reach the sandbox. To steer its broker:\n`);
  console.log(`${BROKER_USAGE}\n\nType exit to remove the sandbox.\n`);
  // The user's own start-up files could point KUBECONFIG back at a real cluster.
  await (onPath("bash") ? run("bash", ["--norc", "--noprofile"], env) : run("sh", [], { ...env, ENV: "" }));
}

// The sandbox's programs and files go when this process does.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}
try {
  console.log("Starting a private Kubernetes API server with Service Catalog on it...");
  const sandbox = await startSandbox();
  await demonstrate(sandbox).finally(sandbox.stop);
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
