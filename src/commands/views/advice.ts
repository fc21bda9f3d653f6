import type { Advice } from "../../base/advice.ts";
import type { Io } from "../../terminal/io.ts";

export function adviceLines(io: Io, { say, run }: Advice): string[] {
  return run === undefined ? [say] : [say, `  ${io.formatCommand(run)}`];
}

export function adviceAsData(io: Io, { say, run }: Advice): object {
  return { say, command: run && io.formatCommand(run) };
}
