import type { Kind } from "../sandbox/api/kinds.ts";
import { installCrds } from "../sandbox/cluster/crds.ts";
import type { Json } from "../sandbox/http.ts";
import { SQS_QUEUE } from "../sandbox/operators/ack/kinds.ts";
import { BTP, CF, RABBITMQ } from "../sandbox/operators/crds.ts";
import { MANAGED } from "../sandbox/operators/crossplane/kinds.ts";
import { startSandbox } from "../sandbox/sandbox.ts";
import { eventually, sleep } from "../sandbox/waiting.ts";
import { type Bench, fill, ONE_NAMESPACE, type Scenario } from "./bench.ts";
import { type Contenders, checked, type Finished, race, type Sample, timed } from "./measure.ts";
import { type Finding, FLOOR, type Goal, KUBECTL, OURS, PEER, ratio } from "./report.ts";

/** Go svcat's polling interval. The rounds spread the moment of readiness evenly over it. */
const POLL_INTERVAL = 1000;
const TIME_TO_START_WAITING = 600;
const NAME = "awaited";

/** An object, and the status by which its operator says that it is ready. */
interface Awaited {
  kind: Kind | "instance";
  spec: Json;
  status: Json;
}

function readyBy(...types: string[]): Json {
  const conditions = types.map((type) => ({ type, status: "True", reason: "Done", observedGeneration: 1 }));
  return { observedGeneration: 1, conditions };
}

const OTHERS = {
  cf: { word: "instance", kind: CF.instance, spec: {}, status: readyBy("Ready") },
  btp: { word: "instance", kind: BTP.instance, spec: {}, status: readyBy("Ready", "Succeeded") },
  rabbitmq: {
    word: "queue",
    kind: RABBITMQ.queue,
    spec: { rabbitmqClusterReference: {} },
    status: readyBy("Ready"),
  },
  crossplane: { word: "database", kind: MANAGED.database, spec: {}, status: readyBy("Ready", "Synced") },
  ack: { word: "queue", kind: SQS_QUEUE, spec: { queueName: NAME }, status: readyBy("ACK.ResourceSynced") },
};

/** On a cluster of its own, since the other operators' kinds would disturb every other scenario. */
export const wait: Scenario = async ({ rounds }) => {
  const sandbox = await startSandbox();
  try {
    await installCrds(sandbox.api, { kinds: Object.values(OTHERS).map(({ kind }) => kind) });
    return await raceWaits(await fill(sandbox, ONE_NAMESPACE, rounds * 2));
  } finally {
    await sandbox.stop();
  }
};

async function raceWaits({
  sandbox,
  fixtures,
  size,
  launch,
  ours,
  peer,
  kubectl,
  rounds,
}: Bench): Promise<Finding> {
  const { api, etcd } = sandbox;
  const { spec, status } = fixtures.instance(0, size);
  const instance: Awaited = {
    kind: "instance",
    spec,
    status: { ...status, observedGeneration: 1, reconciledGeneration: 1 },
  };
  const create = ({ kind, spec }: Awaited): Promise<unknown> =>
    api.create(kind, { metadata: { name: NAME }, spec });
  const markReady = ({ kind, status }: Awaited): Promise<unknown> => api.patchStatus(kind, NAME, status);
  const remove = async ({ kind }: Awaited): Promise<void> => {
    // No controller runs that would remove the webhook's finalizer.
    if (kind === "instance") await etcd.deleteUnder("servicecatalog.k8s.io/serviceinstances/default");
    else await api.delete(kind, NAME);
    await eventually("the object to go", async () => !(await api.get(kind, NAME)));
  };

  const fromReadyToExit = async (
    awaited: Awaited,
    running: Promise<Finished>,
    delay = 0,
  ): Promise<Sample> => {
    await Promise.race([eventually("the object", () => api.get(awaited.kind, NAME)), running.then(checked)]);
    await sleep(TIME_TO_START_WAITING + delay);
    const readyAt = performance.now();
    await markReady(awaited);
    const { endedAt, megabytes } = checked(await running);
    await remove(awaited);
    if (endedAt < readyAt) throw new Error("A wait ended before the object was ready.");
    return { milliseconds: endedAt - readyAt, megabytes };
  };
  const names = [
    "--class",
    spec.clusterServiceClassExternalName,
    "--plan",
    spec.clusterServicePlanExternalName,
  ];
  const provision = (program: string[]) => (round: number) =>
    fromReadyToExit(
      instance,
      launch([...program, "provision", NAME, ...names, "--wait"]),
      (Math.max(round - 0.5, 0) / rounds) * POLL_INTERVAL,
    );
  const createAndWait = (awaited: Awaited, command: string[]) => async () => {
    await create(awaited);
    return fromReadyToExit(awaited, launch(command));
  };

  const onOthers: Contenders = Object.fromEntries(
    Object.entries(OTHERS).map(([id, other]) => [
      `${OURS} on ${id}`,
      createAndWait(other, [...ours, "wait", `${other.word}/${NAME}`, "--operator", id]),
    ]),
  );
  const results = await race(
    {
      [OURS]: provision(ours),
      ...onOthers,
      [PEER]: peer && provision(peer),
      [KUBECTL]: createAndWait(instance, [
        ...kubectl,
        "wait",
        "--for=condition=Ready",
        `serviceinstance.servicecatalog.k8s.io/${NAME}`,
      ]),
      [FLOOR]: () =>
        create(instance).then(() => timed(() => markReady(instance)).finally(() => remove(instance))),
    },
    rounds,
  );
  const goals = [OURS, ...Object.keys(onOthers)].map(
    (name): Goal => ({
      what: `The speed of ${name} over ${PEER}'s`,
      value: ratio(results, PEER, name),
      bound: "at least",
      limit: 30,
    }),
  );
  return { title: "From Ready to the exit of `--wait`", results, goals };
}
