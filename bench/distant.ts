import { abandonWithRecords } from "./abandon.ts";
import type { Scenario } from "./bench.ts";
import { namespaceOf } from "./fixtures.ts";
import { fromAfar } from "./latency.ts";
import { checked } from "./measure.ts";
import type { Finding } from "./report.ts";
import { givenManifests } from "./resolve.ts";

/** The commands of the other scenarios. Those over cloud kinds are in `cloud.ts`, which has their cluster. */
export const distant: Scenario = async (bench) => {
  const { launch, ours, scale } = bench;
  const manifests = await givenManifests(bench);
  const stuck = Math.ceil(200 * scale);
  const lines: [line: string, mostTrips?: number][] = [
    ["get instances -A", 2],
    [`get instances -n ${namespaceOf(0)}`, 2],
    [`wait instance/db-0 -n ${namespaceOf(0)}`],
    ["doctor -A", 6],
  ];
  const run = (args: string[]) => async (env: NodeJS.ProcessEnv) =>
    checked(await launch([...ours, ...args], env), 1);
  const findings: Finding[] = [];
  for (const [line, most] of lines)
    findings.push(await fromAfar(bench, `\`${line}\``, run(line.split(" ")), most));
  return [
    ...findings,
    await fromAfar(bench, `\`resolve\`, ${manifests.count} documents`, run(manifests.args)),
    await fromAfar(bench, `Abandon ${stuck} stuck instances`, (env) => abandonWithRecords(bench, stuck, env)),
  ];
};
