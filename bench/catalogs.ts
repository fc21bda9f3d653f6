import { writeKubeconfig } from "../sandbox/api/kubeconfig.ts";
import { startCluster } from "../sandbox/cluster/cluster.ts";
import { installAccess } from "../sandbox/operators/btp/definition.ts";
import { OPERATOR_CRDS } from "../sandbox/operators/crds.ts";
import type { Offering } from "../sandbox/platform-catalog.ts";
import { ServiceManager } from "../sandbox/service-manager/service-manager.ts";
import type { ProxiedRequest } from "../test/support/proxy.ts";
import type { Bench, Scenario } from "./bench.ts";
import { times } from "./fixtures.ts";
import { countRoundTrips, type Work } from "./latency.ts";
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

/** What other catalogs and teams' defaults add is discovery and one ConfigMap. The baseline gets those at once. */
export function roundTrips(args: string): Scenario {
  return async (bench) => {
    const work: Work = async (env) => checked(await bench.launch([...bench.ours, ...args.split(" ")], env));
    const isAdded = ({ path }: ProxiedRequest): boolean =>
      path === "/apis" || path.endsWith("/svcat-defaults");
    const all = await countRoundTrips(bench, work, () => false);
    const spared = await countRoundTrips(bench, work, isAdded);
    return {
      title: `\`${args}\` with only Service Catalog`,
      results: new Map(),
      goals: [
        {
          what: "Round trips added in sequence",
          value: all.trips - spared.trips,
          bound: "at most",
          limit: 0,
        },
      ],
      notes: [`It makes ${all.trips} in sequence.`],
    };
  };
}
