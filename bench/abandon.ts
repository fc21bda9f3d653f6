import { rm } from "node:fs/promises";
import { join } from "node:path";
import pMap from "p-map";
import { ignore } from "../sandbox/api/client.ts";
import type { ProxiedRequest } from "../test/support/proxy.ts";
import { type Bench, bareClient, behindProxy, CONNECTIONS, type Scenario, untilCached } from "./bench.ts";
import { times } from "./fixtures.ts";
import { checked, race, type Sample, timed } from "./measure.ts";
import { FLOOR, fasterThanPeer, KUBECTL, OURS, PEER, timeWithin } from "./report.ts";

const NAMESPACE = "stuck";
const REPLAY = "our requests, bare";
const LEDGER = "svcat-ledger";
const ABANDON = ["deprovision", "--abandon", "--stuck", "-y", "-n", NAMESPACE];
const DROP_FINALIZER = [{ op: "remove", path: "/metadata/finalizers/0" }];

export const abandon: Scenario = async (bench) => {
  const { sandbox, launch, peer, kubectl } = bench;
  const count = Math.ceil(200 * bench.scale);
  const names = times(count, (index) => `db-${index}`);
  const onStuck = (work: () => Promise<Sample>) => () => whileStuck(bench, count, work);
  // Go svcat does the work and then exits 1, so only the empty namespace shows that it succeeded.
  const loop = `for name in "$@"; do "$0" deprovision "$name" --abandon -y -n ${NAMESPACE}; done`;
  const patch = [
    "patch",
    "serviceinstance",
    "-n",
    NAMESPACE,
    "--type=json",
    "-p",
    JSON.stringify(DROP_FINALIZER),
  ];
  const request = bareClient(sandbox);
  const patchOne = (name: string): Promise<unknown> =>
    request("PATCH", sandbox.api.in(NAMESPACE).path("instance", name), DROP_FINALIZER);
  const { replay, note } = await recordRequests(bench, count);
  const results = await race(
    {
      [OURS]: () => abandonWithRecords(bench, count),
      [REPLAY]: replay,
      [PEER]: peer && onStuck(() => launch(["sh", "-c", loop, ...peer, ...names])),
      [KUBECTL]: onStuck(async () => checked(await launch([...kubectl, ...patch, ...names]))),
      [FLOOR]: onStuck(() => timed(() => pMap(names, patchOne, { concurrency: CONNECTIONS }))),
    },
    bench.rounds,
  );
  const notes = [note, "The others only remove the finalizer."];
  return { title: `Abandon ${count} stuck instances`, results, goals: [fasterThanPeer(results, 8)], notes };
};

export const abandonMany: Scenario = async (bench) => {
  const count = Math.ceil(1000 * bench.scale);
  const { replay, note } = await recordRequests(bench, count);
  const results = await race(
    { [OURS]: () => abandonWithRecords(bench, count), [REPLAY]: replay },
    bench.rounds,
  );
  const goals = [timeWithin(results, REPLAY, 1.5)];
  return { title: `Abandon ${count} stuck instances`, results, goals, notes: [note] };
};

/** Notes every request of one run of ours, to send them again with no program in the way. */
async function recordRequests(
  bench: Bench,
  count: number,
): Promise<{ replay(): Promise<Sample>; note: string }> {
  const request = bareClient(bench.sandbox);
  const proxy = await behindProxy(bench.sandbox);
  await abandonWithRecords(bench, count, proxy.env).finally(proxy.stop);
  // Our patches test the version of the object that they were made for, so they cannot be sent again.
  const resend = ({ method, url, body }: ProxiedRequest): Promise<unknown> =>
    request(method, url, method === "PATCH" ? DROP_FINALIZER : body);
  const sendAll = (): Promise<unknown> => pMap(proxy.requests, resend, { concurrency: CONNECTIONS });
  return {
    replay: () => whileStuck(bench, count, () => timed(sendAll)),
    note: `We make ${proxy.requests.length} requests, with a record and an Event for each instance.`,
  };
}

export function abandonWithRecords(bench: Bench, count: number, env?: NodeJS.ProcessEnv): Promise<Sample> {
  return whileStuck(bench, count, async () => {
    const run = checked(await bench.launch([...bench.ours, ...ABANDON], env), count);
    const { length } = await bench.sandbox.api.in(LEDGER).list("configMap");
    if (length !== count) throw new Error(`${length} records were written for ${count} instances.`);
    return run;
  });
}

/** Gives the work an empty ledger and a namespace of stuck instances, and checks that it removes them all. */
async function whileStuck(
  { sandbox, fixtures, size, home }: Bench,
  count: number,
  work: () => Promise<Sample>,
): Promise<Sample> {
  const { api, etcd } = sandbox;
  for (const name of [NAMESPACE, LEDGER])
    await api.create("namespace", { metadata: { name } }).catch(ignore(409));
  await etcd.put(times(count, (index) => fixtures.stuckInstance(index, size, NAMESPACE)));
  await untilCached(sandbox, NAMESPACE, count);
  const sample = await work();
  const { length } = await api.in(NAMESPACE).list("instance");
  if (length > 0) throw new Error(`${length} of ${count} stuck instances were left.`);
  await etcd.deleteUnder(`configmaps/${LEDGER}`, "events");
  await rm(join(home, ".local/state"), { recursive: true, force: true });
  return sample;
}
