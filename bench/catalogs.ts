import { writeKubeconfig } from "../sandbox/api/kubeconfig.ts";
import { startCluster } from "../sandbox/cluster/cluster.ts";
import { installAccess } from "../sandbox/operators/btp/definition.ts";
import { OPERATOR_CRDS } from "../sandbox/operators/crds.ts";
import type { Offering } from "../sandbox/platform-catalog.ts";
import { ServiceManager } from "../sandbox/service-manager/service-manager.ts";
import { sleep } from "../sandbox/waiting.ts";
import { type Bench, behindProxy, type Scenario } from "./bench.ts";
import { times } from "./fixtures.ts";
import { checked, race } from "./measure.ts";
import { OURS, timeWithin } from "./report.ts";

/** The classes and plans that Service Catalog has here, schemas included. */
function sameCatalog({ fixtures, size }: Bench): Offering[] {
  const plans = times(size.plans, (index) => fixtures.plan(index).spec);
  return times(size.classes, (index) => {
    const { externalID: id, externalName: name, description, tags } = fixtures.class(index).spec;
    const own = plans.filter(({ clusterServiceClassRef }) => clusterServiceClassRef.name === id);
    return {
      id,
      name,
      description,
      tags,
      plans: own.map((plan) => ({
        id: plan.externalID,
        name: plan.externalName,
        description: plan.description,
        free: plan.free,
        schemas: { service_instance: { create: { parameters: plan.instanceCreateParameterSchema } } },
      })),
    };
  });
}

/** On a second cluster, which has only BTP. Service Manager is stopped once the snapshot is there. */
export const snapshot: Scenario = async (bench) => {
  const { launch, ours, size, rounds } = bench;
  const { api, workspace } = await startCluster([OPERATOR_CRDS.btp], async (cluster) => cluster);
  try {
    const env = { KUBECONFIG: writeKubeconfig(workspace.path("kubeconfig"), api.access) };
    const platform = await new ServiceManager().start();
    try {
      platform.catalog = sameCatalog(bench);
      await installAccess(api, platform);
      checked(await launch([...ours, "sync", "broker", "sap-btp-service-operator"], env));
    } finally {
      await platform.stop();
    }
    const list = (where?: NodeJS.ProcessEnv) => async () =>
      checked(await launch([...ours, "marketplace"], where), size.plans);
    const baseline = "the same on Service Catalog";
    const results = await race({ [OURS]: list(env), [baseline]: list() }, rounds * 2);
    return {
      title: `\`marketplace\` from a snapshot of ${size.plans} plans`,
      results,
      goals: [timeWithin(results, baseline, 1)],
    };
  } finally {
    await workspace.remove();
  }
};

const ROUND_TRIP = 400;

/**
 * What other catalogs and teams' defaults add is discovery and one ConfigMap. The baseline gets those at once.
 * A request is one round trip further than the last that was answered before it came.
 */
export function roundTrips(args: string): Scenario {
  return async ({ sandbox, launch, ours, rounds }) => {
    const proxy = await behindProxy(sandbox);
    const run = (counts: number[], isSpared: (path: string) => boolean) => async () => {
      let answered = 0;
      proxy.intercept(async ({ path }) => {
        if (isSpared(path)) return undefined;
        const trip = answered + 1;
        await sleep(ROUND_TRIP);
        answered = Math.max(answered, trip);
        return undefined;
      });
      const finished = checked(await launch([...ours, ...args.split(" ")], proxy.env));
      counts.push(answered);
      return finished;
    };
    const isAdded = (path: string): boolean => path === "/apis" || path.endsWith("/svcat-defaults");
    const [all, spared]: [number[], number[]] = [[], []];
    const contenders = {
      [OURS]: run(all, () => false),
      "with no wait for the added requests": run(spared, isAdded),
    };
    const results = await race(contenders, rounds).finally(proxy.stop);
    const [now, before] = [Math.min(...all), Math.min(...spared)];
    return {
      title: `\`${args}\` with only Service Catalog, at ${ROUND_TRIP} ms a request`,
      results,
      goals: [{ what: "Round trips added in sequence", value: now - before, bound: "at most", limit: 0 }],
      notes: [`It makes ${now} in sequence.`],
    };
  };
}
