import { eventually, sleep } from "../sandbox/waiting.ts";
import type { Scenario } from "./bench.ts";
import { checked, type Finished, race, type Sample, timed } from "./measure.ts";
import { FLOOR, fasterThanPeer, KUBECTL, OURS, PEER } from "./report.ts";

/** Go svcat's polling interval. The rounds spread the moment of readiness evenly over it. */
const POLL_INTERVAL = 1000;
const TIME_TO_START_WAITING = 1000;

export const wait: Scenario = async ({
  sandbox,
  fixtures,
  size,
  launch,
  ours,
  peer,
  kubectl,
  rounds: base,
}) => {
  const { api, etcd } = sandbox;
  const rounds = base * 2;
  const { spec, status } = fixtures.instance(0, size);
  const { clusterServiceClassExternalName: className, clusterServicePlanExternalName: planName } = spec;
  const name = "awaited";
  const create = (): Promise<unknown> => api.create("instance", { metadata: { name }, spec });
  const markReady = (): Promise<unknown> =>
    api.patchStatus("instance", name, { ...status, observedGeneration: 1, reconciledGeneration: 1 });
  const remove = async (): Promise<void> => {
    await etcd.deleteUnder("servicecatalog.k8s.io/serviceinstances/default");
    await eventually("the instance to go", async () => !(await api.get("instance", name)));
  };

  const fromReadyToExit = async (running: Promise<Finished>, round: number): Promise<Sample> => {
    await Promise.race([eventually("the instance", () => api.get("instance", name)), running.then(checked)]);
    await sleep(TIME_TO_START_WAITING + ((round - 0.5) / rounds) * POLL_INTERVAL);
    const readyAt = performance.now();
    await markReady();
    const { endedAt, megabytes } = checked(await running);
    await remove();
    if (endedAt < readyAt) throw new Error("A wait ended before the instance was ready.");
    return { milliseconds: endedAt - readyAt, megabytes };
  };
  const provision = (program: string[]) => (round: number) =>
    fromReadyToExit(
      launch([...program, "provision", name, "--class", className, "--plan", planName, "--wait"]),
      round,
    );

  const results = await race(
    {
      [OURS]: provision(ours),
      [PEER]: peer && provision(peer),
      [KUBECTL]: async (round) => {
        await create();
        return fromReadyToExit(
          launch([...kubectl, "wait", "--for=condition=Ready", `serviceinstance/${name}`]),
          round,
        );
      },
      [FLOOR]: () => create().then(() => timed(markReady).finally(remove)),
    },
    rounds,
  );
  return { title: "From Ready to the exit of `--wait`", results, goals: [fasterThanPeer(results, 10)] };
};
