// npm runs this in a checkout: after `npm install`, before `npm pack`, and to install from a git URL.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

// For `npm install --global GIT_URL`, npm hands --global on to the install that should prepare its temporary
// clone. That one then fetches no dependencies, and links the clone to where the package is about to go.

if (!existsSync("node_modules/esbuild")) {
  const inThisClone = "--global=false --location=project --prefix=.";
  execSync(`npm ci ${inThisClone} --include=dev --ignore-scripts --no-audit`, { stdio: "inherit" });
}
await import("./build.js");

const { npm_config_global_prefix: prefix = "", _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;
const destination = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules/kubectl-svcat");
const isTemporaryClone = basename(process.cwd()).startsWith("git-clone");
if (
  isTemporaryClone &&
  !isInnerInstall &&
  existsSync(destination) &&
  realpathSync(destination) === process.cwd()
) {
  unlinkSync(destination);
  mkdirSync(destination);
}
