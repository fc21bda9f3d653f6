// npm start: brings up a sandbox, gives the tour of one operator in it, and on a terminal hands it to the user.
import { spawn } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import chalk from "chalk";
import { writeKubeconfig } from "../api/kubeconfig.ts";
import { onPath } from "../tools.ts";
import { writeBrokerCommand } from "./remote.ts";
import { guideWith, type Scene, type Tour } from "./tour.ts";

/** By the value of `--operator`. */
const TOURS = new Map<string, () => Promise<{ tour: Tour }>>([
  ["service-catalog", () => import("./tours/service-catalog.ts")],
  ["btp", () => import("./tours/btp.ts")],
  ["cf", () => import("./tours/cf.ts")],
  ["rabbitmq", () => import("./tours/rabbitmq.ts")],
  ["crossplane", () => import("./tours/crossplane.ts")],
]);

/** An environment in which kubectl and svcat reach the sandbox, and write nothing outside it. */
async function furnish({ cluster, remote }: Scene): Promise<NodeJS.ProcessEnv> {
  const { workspace, programs, api } = cluster;
  const bin = workspace.path("bin");
  mkdirSync(bin);
  symlinkSync(programs.kubectl, join(bin, "kubectl"));
  for (const name of ["kubectl-svcat", "svcat"]) {
    symlinkSync(fileURLToPath(new URL(`../../bin/${name}.cjs`, import.meta.url)), join(bin, name));
  }
  await writeBrokerCommand(join(bin, "broker"), remote);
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

async function demonstrate(scene: Scene): Promise<void> {
  const env = await furnish(scene);
  const svcat = (args: string[]): Promise<number> => {
    console.log(`\n${chalk.bold(`$ kubectl svcat ${args.join(" ")}`)}`);
    return run("kubectl", ["svcat", ...args], env);
  };
  await scene.tell(guideWith(svcat, (text) => console.log(`\n${chalk.cyan(`# ${text}`)}`)));
  if (!process.stdin.isTTY || !process.stdout.isTTY) return;
  console.log(`\nYour turn: kubectl and svcat in this shell reach the sandbox. To steer its broker:\n`);
  console.log(`${scene.remote.usage}\n\nType exit to remove the sandbox.\n`);
  // The user's own start-up files could point KUBECONFIG back at a real cluster.
  await (onPath("bash") ? run("bash", ["--norc", "--noprofile"], env) : run("sh", [], { ...env, ENV: "" }));
}

// The sandbox's programs and files go when this process does.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}
try {
  const { values } = parseArgs({ options: { operator: { type: "string", default: "service-catalog" } } });
  const load = TOURS.get(values.operator);
  if (!load) throw new Error(`--operator takes one of ${[...TOURS.keys()].join(", ")}.`);
  const { tour } = await load();
  console.log(`Starting a private Kubernetes API server with ${tour.title} on it...`);
  const scene = await tour.start();
  await demonstrate(scene).finally(scene.stop);
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
