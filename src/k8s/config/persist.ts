import { realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { readTextFile } from "../../base/text-file.ts";
import { objectAt, objectsAt, tryParseJson } from "../../base/values.ts";
import { kubeconfigFile } from "./kubeconfig.ts";
import { parseYaml } from "./yaml.ts";

/** Rewrites keys of one user's auth provider, under kubectl's lock, keeping the file's mode. */
export async function saveProviderConfig(
  path: string,
  user: string,
  values: Record<string, string>,
): Promise<void> {
  const target = await realpath(path);
  const lock = `${path}.lock`;
  const draft = `${target}.svcat-new`;
  await writeFile(lock, "", { flag: "wx" });
  try {
    const text = await updated(await readTextFile(target, kubeconfigFile), user, values);
    await rm(draft, { force: true });
    await writeFile(draft, text, { flag: "wx", mode: (await stat(target)).mode, flush: true });
    await rename(draft, target);
  } finally {
    await rm(lock, { force: true });
  }
}

/** Swapping the old values for the new keeps comments. Where that gives another result, all is written afresh. */
async function updated(text: string, userName: string, values: Record<string, string>): Promise<string> {
  const content = await parseYaml(text);
  const user = objectsAt(content, "users").find(({ name }) => name === userName);
  const config = objectAt(user, "user.auth-provider.config");
  if (!config) throw new Error(`it no longer has the user "${userName}"`);
  const swapped = Object.entries(values).reduce(
    (all, [key, value]) => all.replace(`${config[key]}`, () => value),
    text,
  );
  Object.assign(config, values);
  if (isDeepStrictEqual(await parseYaml(swapped).catch(() => undefined), content)) return swapped;
  if (tryParseJson(text) !== undefined) return `${JSON.stringify(content, null, 2)}\n`;
  return (await import("js-yaml")).dump(content, { lineWidth: -1, noArrayIndent: true });
}
