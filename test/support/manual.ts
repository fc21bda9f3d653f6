import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { ROOT } from "./cli.ts";
import type { World } from "./test-world.ts";

/** The page's fenced blocks in this language, in order. */
export function blocksOf(page: string, language = "sh"): string[] {
  const text = readFileSync(join(ROOT, page), "utf8");
  return [...text.matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, tag, body]) =>
    tag === language ? [body] : [],
  );
}

/** The environment of a reader who has kubectl, the plugin and these other programs installed. */
export function readersEnvironment(
  world: World,
  programs: Record<string, string> = {},
): Record<string, string> {
  const directory = join(world.directory, "readers-bin");
  mkdirSync(directory);
  const installed = {
    kubectl: world.sandbox.programs.kubectl,
    svcat: join(ROOT, "bin/svcat.cjs"),
    "kubectl-svcat": join(ROOT, "bin/kubectl-svcat.cjs"),
    ...programs,
  };
  for (const [name, path] of Object.entries(installed)) symlinkSync(path, join(directory, name));
  return { PATH: [directory, dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter) };
}

/** Runs a block as a reader would paste it, and returns both of its streams. */
export async function paste(
  world: World,
  block: string,
  env: Record<string, string>,
  expectedCode = 0,
): Promise<string> {
  const { code, stdout } = await world.run("bash", ["-eo", "pipefail", "-c", `exec 2>&1\n${block}`], { env });
  expect(code, `${block}\n${stdout}`).toBe(expectedCode);
  return stdout;
}
