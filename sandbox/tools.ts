import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { eventually } from "./waiting.ts";

const INSTALL_TIMEOUT = 10 * 60_000;

function cacheDirectory(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "kubectl-svcat", name);
}

export function onPath(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, program))
    .find((path) => existsSync(path));
}

export function findConda(): string | undefined {
  return onPath("micromamba") ?? onPath("mamba") ?? onPath("conda");
}

/**
 * The path of a program from conda-forge, installed in the cache on first use:
 * `condaTool("helm", "kubernetes-helm=3.19.0")`, `condaTool("zsh")`.
 */
export async function condaTool(program: string, spec = program): Promise<string> {
  return join(await condaInstall(spec.replace("=", "-"), [spec], program), program);
}

/** Installs packages under one name in the cache, and returns their bin directory. */
export function condaInstall(name: string, specs: string[], program: string): Promise<string> {
  return cached(name, program, async (prefix) => {
    const conda = findConda();
    if (!conda) throw new Error(`Install micromamba or conda to get ${specs.join(", ")} from conda-forge.`);
    const args = ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...specs];
    // Installers share one package cache, and do not all guard it.
    await withLock(cacheDirectory("conda.lock"), () => promisify(execFile)(conda, args));
  });
}

/** Whether an entry of the cache holds the program, and its installation ran to the end. */
export function isCached(name: string, program: string): boolean {
  const prefix = cacheDirectory(name);
  return existsSync(join(prefix, "bin", program)) && !existsSync(`${prefix}.partial`);
}

/** Fills an entry of the cache once, however many processes ask, and returns its bin directory. */
export async function cached(
  name: string,
  program: string,
  install: (prefix: string) => Promise<void>,
): Promise<string> {
  const prefix = cacheDirectory(name);
  if (!isCached(name, program)) {
    await withLock(`${prefix}.lock`, async () => {
      if (isCached(name, program)) return;
      console.error(`Installing ${name} in ${prefix}, once...`);
      await writeFile(`${prefix}.partial`, "");
      await rm(prefix, { recursive: true, force: true });
      await install(prefix);
      await rm(`${prefix}.partial`);
    });
  }
  return join(prefix, "bin");
}

async function withLock(path: string, work: () => Promise<unknown>): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await eventually(`the installation that holds ${path}`, () => tryLock(path), INSTALL_TIMEOUT);
  try {
    await work();
  } finally {
    await rm(path, { force: true });
  }
}

async function tryLock(path: string): Promise<boolean> {
  try {
    await writeFile(path, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    const holder = Number(await readFile(path, "utf8").catch(() => ""));
    if (holder && !isRunning(holder)) await rm(path, { force: true });
    return false;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
