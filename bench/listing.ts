import { type Bench, drain, type Scenario } from "./bench.ts";
import { INSTANCES_PER_NAMESPACE, namespaceOf } from "./fixtures.ts";
import { checked, race, type Summary, timed } from "./measure.ts";
import { FLOOR, fasterThanPeer, KUBECTL, OURS, PEER, ratio, timeWithin } from "./report.ts";

interface Listing {
  /** For us and for Go svcat alike. */
  args: string;
  /** What kubectl and the bare requests list. */
  kinds: string[];
  namespace?: string;
  rows: number;
  rounds?: number;
}

function raceListing(
  bench: Bench,
  { args, kinds, namespace, rows, rounds = bench.rounds }: Listing,
): Promise<Map<string, Summary>> {
  const { sandbox, launch, ours, peer, kubectl } = bench;
  const list = (command: string[]) => async () => checked(await launch(command), rows);
  const paths = kinds.map((kind) => sandbox.api.path(kind, "", { namespace, allNamespaces: !namespace }));
  return race(
    {
      [OURS]: list([...ours, ...args.split(" ")]),
      [PEER]: peer && list([...peer, ...args.split(" ")]),
      [KUBECTL]: list([...kubectl, "get", kinds.join(), namespace ? `--namespace=${namespace}` : "-A"]),
      [FLOOR]: () => timed(() => Promise.all(paths.map((path) => drain(sandbox, path)))),
    },
    rounds,
  );
}

export const instances: Scenario = async (bench) => {
  const rows = bench.size.instances;
  const results = await raceListing(bench, {
    args: "get instances --all-namespaces",
    kinds: ["serviceinstance"],
    rows,
  });
  const memory = ratio(results, OURS, KUBECTL, "megabytes");
  return {
    title: `\`get instances -A\`, ${rows} instances`,
    results,
    goals: [
      fasterThanPeer(results, 5),
      timeWithin(results, FLOOR, 1.15),
      { what: "Our memory over kubectl's", value: memory, bound: "under", limit: 1 },
    ],
    notes: ["Either of the first two goals is enough."],
  };
};

export function catalog(args: string): Scenario {
  return async (bench) => {
    const { classes, plans } = bench.size;
    const results = await raceListing(bench, {
      args,
      kinds: ["clusterserviceclass", "clusterserviceplan"],
      rows: plans,
    });
    return {
      title: `\`${args}\`, ${classes} classes and ${plans} plans`,
      results,
      goals: [fasterThanPeer(results, 1.5)],
    };
  };
}

export const namespace: Scenario = async (bench) => {
  const results = await raceListing(bench, {
    args: `get instances --namespace ${namespaceOf(0)}`,
    kinds: ["serviceinstance"],
    namespace: namespaceOf(0),
    rows: INSTANCES_PER_NAMESPACE,
    rounds: bench.rounds * 4,
  });
  return {
    title: `\`get instances\` in a namespace of ${INSTANCES_PER_NAMESPACE}`,
    results,
    goals: [timeWithin(results, KUBECTL, 1)],
  };
};

export function startUp(args: string): Scenario {
  return async ({ launch, ours, rounds }) => {
    const run = (command: string[]) => async () => checked(await launch(command));
    const bare = "bare Node";
    const contenders = {
      [OURS]: run([...ours, ...args.split(" ")]),
      [bare]: run(["node", "-e", "0"]),
    };
    const results = await race(contenders, rounds * 8);
    return { title: `\`${args}\``, results, goals: [timeWithin(results, bare, 2)] };
  };
}
