import { execFileSync } from "node:child_process";
import { ROOT } from "./cli.ts";

export default function setup(): void {
  execFileSync(process.execPath, ["scripts/build.js"], { cwd: ROOT, stdio: "inherit" });
}
