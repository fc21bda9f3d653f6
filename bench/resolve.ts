import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { dump } from "js-yaml";
import { startSandbox } from "../sandbox/sandbox.ts";
import { type Bench, fill, type Scenario } from "./bench.ts";
import { namespaceOf, times } from "./fixtures.ts";
import { checked, type Finished, race } from "./measure.ts";
import { type Finding, OURS, ratio, timeWithin } from "./report.ts";

const TYPES = 10;
/** The scale that gives a class for each type. */
const SMALL_CATALOG = 0.05;
const BARE = "the bare parse and print";

/** The YAML library that the CLI uses, with none of the CLI. */
const PARSE_AND_PRINT = `
  const { loadAll, dump } = require(${JSON.stringify(createRequire(import.meta.url).resolve("js-yaml"))});
  const documents = loadAll(require("node:fs").readFileSync(process.argv[1], "utf8"));
  process.stdout.write(documents.map((document) => dump(document)).join("---\\n"));`;

/** Each document is a new instance that asks for a type, so each gets a plan, is validated and is written anew. */
export async function givenManifests(
  { launch, ours, home, scale, size }: Bench,
  count = Math.ceil(3000 * scale),
): Promise<{ args: string[]; file: string; count: number }> {
  const types = Math.min(TYPES, size.classes);
  for (let index = 0; index < types; index++)
    checked(
      await launch([...ours, "set", "default-plan", `service-${index}/tier-0`, "--type", `type-${index}`]),
    );
  const manifests = times(count, (index) => ({
    apiVersion: "servicecatalog.k8s.io/v1beta1",
    kind: "ServiceInstance",
    metadata: { name: `new-${index}`, labels: { app: `app-${index}` } },
    spec: {
      serviceType: `type-${index % types}`,
      parameters: { location: "eastus", storageGB: 10 + (index % 50) },
    },
  }));
  const file = join(home, `manifests-${count}.yaml`);
  writeFileSync(file, manifests.map((manifest) => dump(manifest)).join("---\n"));
  return { args: ["resolve", "-f", file, "-n", namespaceOf(0)], file, count };
}

/** The floor reads no catalog, so the goal is held to a small one, on a cluster of its own. */
export const resolve: Scenario = async (bench) => {
  const sandbox = await startSandbox();
  try {
    return await raceResolves(await fill(sandbox, SMALL_CATALOG, bench.rounds), bench);
  } finally {
    await sandbox.stop();
  }
};

async function raceResolves(small: Bench, large: Bench): Promise<Finding> {
  const count = Math.ceil(3000 * large.scale);
  const resolving = async (bench: Bench, documents: number): Promise<() => Promise<Finished>> => {
    const { args } = await givenManifests(bench, documents);
    return async () => {
      const finished = checked(await bench.launch([...bench.ours, ...args]));
      const resolved = finished.stdout.split("clusterServicePlanExternalName: tier-0").length - 1;
      if (resolved !== documents) throw new Error(`${resolved} of ${documents} instances were given a plan.`);
      return finished;
    };
  };
  const { file } = await givenManifests(small, count);
  const tenfold = "ten times the documents";
  const results = await race(
    {
      [OURS]: await resolving(small, count),
      [BARE]: async () => checked(await small.launch(["node", "-e", PARSE_AND_PRINT, file]), count),
      [tenfold]: await resolving(small, count * 10),
      [`against ${large.size.plans} plans`]: await resolving(large, count),
    },
    large.rounds,
  );
  return {
    title: `\`resolve\`, ${count} documents against ${small.size.plans} plans`,
    results,
    goals: [
      timeWithin(results, BARE, 3),
      { what: "Growth in time", value: ratio(results, tenfold, OURS), bound: "at most", limit: 10 },
    ],
  };
}
