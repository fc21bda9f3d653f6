import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import pMap from "p-map";
import { defineKind, type Kind } from "../sandbox/api/kinds.ts";
import { installCrds } from "../sandbox/cluster/crds.ts";
import type { Json } from "../sandbox/http.ts";
import { type Sandbox, startSandbox } from "../sandbox/sandbox.ts";
import { eventually } from "../sandbox/waiting.ts";
import { type Bench, bareClient, CONNECTIONS, fill, ONE_NAMESPACE } from "./bench.ts";
import { namespaceOf, times } from "./fixtures.ts";
import { fromAfar } from "./latency.ts";
import { checked, type Finished, race, timed } from "./measure.ts";
import { type Finding, FLOOR, type Goal, KUBECTL, OURS, ratio, timeWithin } from "./report.ts";

const KINDS_PER_GROUP = 10;
/** So that 50 of 1,000 kinds have objects. */
const USED_ONE_IN = 20;
const OBJECTS_PER_KIND = 20;

/** On two clusters of its own, alike but for a provider's kinds, which would disturb every other scenario. */
export async function cloud({ scale, rounds }: Bench): Promise<Finding[]> {
  const sandboxes = [await startSandbox(), await startSandbox()] as const;
  try {
    const plain = await fill(sandboxes[0], ONE_NAMESPACE, rounds);
    const crowded = await fill(sandboxes[1], ONE_NAMESPACE, rounds);
    const kinds = times(Math.ceil(50 * scale) * USED_ONE_IN, kindNumber);
    const objects = await installProvider(crowded.sandbox, kinds);
    return [
      ...(await raceListings(crowded, kinds, objects)),
      await raceUntouched(crowded, plain, `get instances --namespace ${namespaceOf(0)}`),
      await raceUntouched(crowded, plain, "marketplace"),
    ];
  } finally {
    await Promise.all(sandboxes.map((sandbox) => sandbox.stop()));
  }
}

/** Every third group is cluster-scoped. */
function kindNumber(index: number): Kind {
  const group = Math.floor(index / KINDS_PER_GROUP);
  return defineKind(`service${group}.aws.upbound.io/v1beta1`, `Thing${index}`, group % 3 !== 0);
}

async function installProvider({ api, etcd }: Sandbox, kinds: Kind[]): Promise<number> {
  const install = (kind: Kind): Promise<void> =>
    installCrds(api, { kinds: [{ ...kind, categories: ["managed"] }] });
  await pMap(kinds, install, { concurrency: CONNECTIONS });
  const used = kinds.filter((_, index) => index % USED_ONE_IN === 0);
  await etcd.put(used.flatMap((kind) => times(OBJECTS_PER_KIND, (index) => managedResource(kind, index))));
  // The server starts a kind's cache on its first use.
  const isCached = async (kind: Kind): Promise<boolean> => {
    const path = `${api.path(kind, "", { allNamespaces: true })}?resourceVersion=0`;
    const list = await api.request("GET", path).catch(() => undefined);
    return list?.items.length === (used.includes(kind) ? OBJECTS_PER_KIND : 0);
  };
  await pMap(kinds, (kind) => eventually(`the cache of ${kind.kind}`, () => isCached(kind)), {
    concurrency: CONNECTIONS,
  });
  return used.length * OBJECTS_PER_KIND;
}

function managedResource({ apiVersion, kind, namespaced }: Kind, index: number): Json {
  const [name, time] = [`resource-${index}`, "2024-01-01T00:00:00Z"];
  const settings = Object.fromEntries(times(30, (field) => [`setting${field}`, `value of setting ${field}`]));
  const condition = (type: string, reason: string): Json => ({
    type,
    reason,
    status: "True",
    lastTransitionTime: time,
  });
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace: namespaced ? namespaceOf(0) : undefined,
      uid: crypto.randomUUID(),
      generation: 1,
      creationTimestamp: time,
      finalizers: ["finalizer.managedresource.crossplane.io"],
      annotations: { "crossplane.io/external-name": name },
    },
    spec: { managementPolicies: ["*"], forProvider: settings },
    status: {
      atProvider: settings,
      conditions: [condition("Ready", "Available"), condition("Synced", "ReconcileSuccess")],
    },
  };
}

async function raceListings(bench: Bench, kinds: Kind[], objects: number): Promise<Finding[]> {
  const { sandbox, launch, ours, kubectl, rounds, home } = bench;
  const bare = bareClient(sandbox);
  const list = (kind: Kind): Promise<void> =>
    bare("GET", sandbox.api.path(kind, "", { allNamespaces: true }));
  const get = async (env?: NodeJS.ProcessEnv) =>
    checked(await launch([...ours, "get", "resources", "-A"], env), objects);
  const doctor = async (env?: NodeJS.ProcessEnv) => {
    const run = checked(await launch([...ours, "doctor", "-A", "-o", "json"], env));
    const { examined, notExamined } = JSON.parse(run.stdout);
    if (examined < objects || notExamined)
      throw new Error(`doctor examined ${examined} of ${objects} objects.`);
    return run;
  };
  const getManaged = async (env?: NodeJS.ProcessEnv) =>
    checked(await launch([...kubectl, "get", "managed", "-A"], env), objects);
  // kubectl caches discovery, and we cache compiled code. Each cold run has a home of its own, which starts empty.
  const cold = (run: (env: NodeJS.ProcessEnv) => Promise<Finished>) => async () => {
    const HOME = join(home, "cold");
    await rm(HOME, { recursive: true, force: true });
    await mkdir(HOME);
    return run({ HOME });
  };
  const [listing, ourCold, theirCold] = ["get resources -A", `${OURS}, cold`, `${KUBECTL}, cold`];
  const results = await race(
    {
      [OURS]: () => doctor(),
      [KUBECTL]: () => getManaged(),
      [ourCold]: cold(doctor),
      [theirCold]: cold(getManaged),
      [listing]: () => get(),
      [FLOOR]: () => timed(() => pMap(kinds, list, { concurrency: CONNECTIONS })),
    },
    rounds,
  );
  const speed = (what: string, theirs: string, own: string, limit: number): Goal => ({
    what,
    value: ratio(results, theirs, own),
    bound: "at least",
    limit,
  });
  const memory = results.get(listing)?.megabytes ?? Number.NaN;
  const size = `${kinds.length} kinds and ${objects} objects`;
  return [
    {
      title: `\`doctor -A\`, ${size}`,
      results,
      goals: [
        speed("Our speed over kubectl's, warm", KUBECTL, OURS, 3),
        speed("Our speed over kubectl's, cold", theirCold, ourCold, 3),
        speed(`The speed of \`${listing}\` over kubectl's`, KUBECTL, listing, 1),
        { what: "Its memory in MB", value: memory, bound: "under", limit: 300 },
      ],
      notes: ["kubectl runs `get managed -A`."],
    },
    await fromAfar(bench, `\`doctor -A\`, ${size}`, doctor, 6),
  ];
}

async function raceUntouched(crowded: Bench, plain: Bench, args: string): Promise<Finding> {
  const without = "the same, without cloud kinds";
  const on =
    ({ launch, ours }: Bench) =>
    async () =>
      checked(await launch([...ours, ...args.split(" ")]), 2);
  const results = await race({ [OURS]: on(crowded), [without]: on(plain) }, crowded.rounds * 4);
  return {
    title: `\`${args}\`, beside the cloud kinds`,
    results,
    goals: [timeWithin(results, without, 1.1)],
  };
}
