import { condaTool, onPath } from "../../sandbox/tools.ts";

/** The machine's own shell of that name, or else conda-forge's. */
export async function shellPath(name: string): Promise<string> {
  return onPath(name) ?? condaTool(name);
}
