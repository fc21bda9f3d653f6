// npm run bench -- [SCENARIO...] [--scale 1] [--rounds 5]; see docs/performance.md.
import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { startSandbox } from "../sandbox/sandbox.ts";
import { abandon, abandonMany } from "./abandon.ts";
import { fill, type Scenario } from "./bench.ts";
import { roundTrips, snapshot } from "./catalogs.ts";
import { cloud } from "./cloud.ts";
import { distant } from "./distant.ts";
import { doctor, tenfold } from "./growth.ts";
import { catalog, instances, namespace, startUp } from "./listing.ts";
import { render } from "./report.ts";
import { resolve } from "./resolve.ts";
import { usage } from "./usage.ts";
import { wait } from "./wait.ts";

const SCENARIOS: Record<string, Scenario[]> = {
  "start-up": [startUp("version -c"), startUp("--help")],
  instances: [instances],
  catalog: [catalog("marketplace"), catalog("get plans")],
  snapshot: [snapshot],
  "round-trips": [roundTrips("marketplace"), roundTrips("get plans --class service-0")],
  namespace: [namespace],
  wait: [wait],
  abandon: [abandon],
  "abandon-many": [abandonMany],
  doctor: [doctor],
  tenfold: [tenfold("get instances -A", "instances")],
  "tenfold-catalog": [tenfold("marketplace", "plans")],
  cloud: [cloud],
  // These two give some plans a type, which stays.
  resolve: [resolve],
  latency: [distant],
  usage: [usage],
};

function parseArgv(): { scenarios: Scenario[]; scale: number; rounds: number } {
  const { values, positionals } = parseArgs({
    options: { scale: { type: "string", default: "1" }, rounds: { type: "string", default: "5" } },
    allowPositionals: true,
  });
  const [scale, rounds] = [Number(values.scale), Number(values.rounds)];
  if (!(scale > 0 && scale <= 10)) throw new Error("--scale must be above 0 and at most 10.");
  if (!(Number.isInteger(rounds) && rounds > 0)) throw new Error("--rounds must be a whole number above 0.");
  const known = Object.keys(SCENARIOS);
  const unknown = positionals.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no scenario "${unknown}". Choose among: ${known.join(", ")}.`);
  const names = positionals.length > 0 ? positionals : known;
  return { scenarios: names.flatMap((name) => SCENARIOS[name] ?? []), scale, rounds };
}

async function main(): Promise<void> {
  const { scenarios, scale, rounds } = parseArgv();
  const load = loadavg()[0]?.toFixed(1);
  const sandbox = await startSandbox();
  try {
    const { gitVersion } = await sandbox.api.request("GET", "/version");
    const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${load} at the start`;
    console.log(
      `${machine}; Node ${process.version}; Kubernetes ${gitVersion}; scale ${scale}, ${rounds} rounds.\n`,
    );
    const bench = await fill(sandbox, scale, rounds);
    for (const scenario of scenarios) console.log([await scenario(bench)].flat().map(render).join("\n"));
  } finally {
    await sandbox.stop();
  }
}

await main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
});
