import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { platform } from "node:os";
import { basename, delimiter, join, resolve } from "node:path";
import { Option } from "commander";
import { type DryRun, dryRunSuffix } from "../base/dry-run.ts";
import { Failure, messageOf, UsageError } from "../base/errors.ts";
import { quoteForShell } from "../render/escape.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import { dryRunOption } from "./flags/common.ts";

interface Flags {
  pluginsPath?: string;
  dryRun?: DryRun;
}

const executables = ["kubectl-svcat", "kubectl_complete-svcat"];

export const installPluginCommand: CommandSpec = {
  name: "plugin",
  summary: "Link the executables that kubectl looks for into a directory",
  description:
    "Link kubectl-svcat and kubectl_complete-svcat into a directory. kubectl finds them once that directory is on PATH. " +
    "A link from an earlier installation is replaced; any other file is left alone.",
  options: () => [
    new Option(
      "-p, --plugins-path <directory>",
      "Where to put the links (default $KUBECTL_PLUGINS_PATH, else ~/.local/bin)",
    ),
    dryRunOption(),
  ],
  examples: [
    ["Install for this user", "install plugin"],
    ["Install for everyone", "install plugin --plugins-path /usr/local/bin"],
  ],
  run({ io, env, binDirectory }, { pluginsPath, dryRun }: Flags) {
    if (platform() === "win32") {
      throw new Failure("kubectl cannot run a link to this program on Windows", {
        advice: [
          { say: "Install the package globally with npm, which writes launchers that kubectl finds." },
        ],
      });
    }
    const directory = resolve(pluginsPath || defaultDirectory(env));
    const links = executables.map((name) => ({
      path: join(directory, name),
      target: join(binDirectory, `${name}.cjs`),
    }));
    try {
      const stale = links.filter(({ path, target }) => needsLinking(path, target));
      for (const link of links) {
        const changes = stale.includes(link);
        if (changes && dryRun === undefined) {
          mkdirSync(directory, { recursive: true });
          rmSync(link.path, { force: true });
          symlinkSync(link.target, link.path);
        }
        io.print(`${link.path} ${changes ? "linked" : "unchanged"}${dryRunSuffix(dryRun)}`);
      }
    } catch (cause) {
      if (cause instanceof Failure) throw cause;
      throw new Failure(`cannot install into ${directory}: ${messageOf(cause)}`, {
        advice: [{ say: "Name a directory that you may write to with --plugins-path." }],
        cause,
      });
    }
    if (!env.PATH?.split(delimiter).some((entry) => resolve(entry) === directory)) {
      io.warn(`${directory} is not on PATH, so kubectl will not find the plugin`, [
        { say: `Add this to your shell's profile: export PATH=${quoteForShell(directory)}:"$PATH"` },
      ]);
    }
  },
};

function defaultDirectory(env: Context["env"]): string {
  const directory =
    env.KUBECTL_PLUGINS_PATH?.split(delimiter)[0] || (env.HOME && join(env.HOME, ".local", "bin"));
  if (!directory)
    throw new UsageError("HOME is not set", { advice: [{ say: "Name a directory with --plugins-path." }] });
  return directory;
}

function needsLinking(path: string, target: string): boolean {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing === undefined) return true;
  if (existsSync(path) && realpathSync(path) === realpathSync(target)) return false;
  if (existing.isSymbolicLink() && basename(readlinkSync(path)) === basename(target)) return true;
  throw new Failure(`${path} exists, and is not a link to this program`, {
    advice: [{ say: "Remove it, or name another directory with --plugins-path." }],
  });
}
