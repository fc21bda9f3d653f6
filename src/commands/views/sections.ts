import type { Cluster } from "../../k8s/cluster.ts";
import { renderDetails, type Section } from "../../render/details.ts";
import type { Io } from "../../terminal/io.ts";

/** Where a change is about to be made. */
export function clusterSection({ contextName, server }: Cluster): Section {
  return {
    fields: [
      ["Context", contextName ?? "none"],
      ["Server", server],
    ],
  };
}

/** Under a table of costs. */
export async function printTotal(io: Io, total: string): Promise<void> {
  const section: Section = { lines: [{ text: `Total: ${total}`, tone: "strong" }] };
  io.printRendered(`\n${await renderDetails([section], io.stdout)}`);
}
