import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { REFERENCE } from "../../sandbox/cluster/crds.ts";
import { ROOT } from "./cli.ts";

/** Builds the CLI. What it returns runs after the last test, where its notice is next to the totals. */
export default function setup(): () => void {
  execFileSync(process.execPath, ["scripts/build.js"], { cwd: ROOT, stdio: "inherit" });
  return () => {
    if (existsSync(join(REFERENCE, "traces"))) return;
    console.warn(
      `The recordings of the real controller were NOT replayed: there are none in ${REFERENCE}. See SVCAT_REFERENCE in docs/sandbox.md.`,
    );
  };
}
