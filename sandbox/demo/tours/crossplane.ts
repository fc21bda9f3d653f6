import { type Cluster, startCluster } from "../../cluster/cluster.ts";
import { deleteNamespace, installCore, installProvider } from "../../operators/crossplane/install.ts";
import { crossplaneCrds, MANAGED, PLATFORM } from "../../operators/crossplane/kinds.ts";
import type { SqlServer } from "../../operators/crossplane/sql-server.ts";
import { eventually } from "../../waiting.ts";
import { asLines } from "../remote.ts";
import { expectHeld, type Guide, type Tour } from "../tour.ts";

export const tour: Tour = {
  title: "Crossplane and provider-sql",
  start: () =>
    startCluster(crossplaneCrds(), async (cluster) => {
      const provider = await installProvider(cluster);
      const core = await installCore(cluster);
      const sql = provider.platform;
      return {
        cluster,
        remote: {
          usage: `\
  broker stop               stop the provider
  broker start              start it again
  broker services           list what PostgreSQL really holds`,
          async obey([verb]) {
            if (verb === "services") return asLines(Object.keys(await sql.contents()));
            if (verb !== "stop" && verb !== "start") return undefined;
            await (verb === "stop" ? provider.stop() : provider.restart());
            return "";
          },
        },
        tell: (guide) => tellStory(guide, cluster, sql),
        async stop() {
          await Promise.all([provider.stop(), core.stop()]);
          await cluster.workspace.remove();
        },
      };
    }),
};

/** With the IDs, which tell a database from a new one of the same name. */
async function contentsOf(sql: SqlServer): Promise<string[]> {
  return Object.entries(await sql.contents()).map((entry) => entry.join(" "));
}

async function tellStory({ run, narrate }: Guide, { api }: Cluster, sql: SqlServer): Promise<void> {
  const where = { namespace: "shop" };
  await api.create("namespace", { metadata: { name: "shop" } });

  narrate("A team has a database, which a Composition makes of managed resources.");
  const spec = { databaseName: "orders", crossplane: { compositionRef: { name: "strict" } } };
  await api.create(PLATFORM.database, { metadata: { name: "orders", ...where }, spec });
  await run("wait appdatabase/orders -n shop");
  await run("describe resource appdatabase/orders -n shop");
  const before = await contentsOf(sql);

  narrate("Someone deletes the namespace. It hangs.");
  await deleteNamespace(api, "shop");
  const { metadata } = await eventually("the database to be stuck", async () => {
    if (await api.get(PLATFORM.database, "orders", where)) return undefined;
    return (await api.list(MANAGED.database, where)).find(
      ({ metadata, status }) =>
        metadata.deletionTimestamp && JSON.stringify(status).includes("being terminated"),
    );
  });
  await run("doctor -n shop", 1);

  narrate(
    "Editing its finalizer would leave no trace, and can even delete the database. Abandoning does neither.",
  );
  await run("deprovision --abandon --stuck --older-than 0s --operator crossplane -n shop -y");
  await run("get orphans -A");

  narrate("The database comes back in another namespace, with its data.");
  await run(`adopt ${metadata.name} --from-namespace shop --name orders`);
  await run("describe resource database/orders");
  expectHeld("PostgreSQL", await contentsOf(sql), before);
}
