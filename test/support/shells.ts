import { condaTool, findConda, onPath } from "../../sandbox/tools.ts";

/** The machine's own shell of that name, or else conda-forge's. */
export async function shellPath(name: string): Promise<string> {
  return onPath(name) ?? condaTool(name);
}

export function canRun(name: string): boolean {
  return Boolean(onPath(name) ?? findConda());
}
