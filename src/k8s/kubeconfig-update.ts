import { realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { isMap, isSeq, parseAllDocuments } from "yaml";
import { readTextFile } from "../base/text-file.ts";
import { tryParseJson } from "../base/values.ts";
import { kubeconfigFile } from "./kubeconfig.ts";

/** Rewrites keys of one user's auth provider, under kubectl's lock, keeping the file's comments and mode. */
export async function saveProviderConfig(
  path: string,
  userName: string,
  values: Record<string, string | undefined>,
): Promise<void> {
  const target = await realpath(path);
  const lock = `${path}.lock`;
  const draft = `${target}.svcat-new`;
  await writeFile(lock, "", { flag: "wx" });
  try {
    const text = updated(await readTextFile(target, kubeconfigFile), userName, values);
    await rm(draft, { force: true });
    await writeFile(draft, text, { flag: "wx", mode: (await stat(target)).mode, flush: true });
    await rename(draft, target);
  } finally {
    await rm(lock, { force: true });
  }
}

function updated(text: string, userName: string, values: Record<string, string | undefined>): string {
  const documents = parseAllDocuments(text, { uniqueKeys: false });
  const document = documents.find((candidate) => isMap(candidate.contents));
  const users = document?.get("users");
  const user = isSeq(users) && users.items.find((entry) => isMap(entry) && entry.get("name") === userName);
  if (!document || !isMap(user)) throw new Error(`it no longer has the user "${userName}"`);
  for (const [key, value] of Object.entries(values))
    user.setIn(["user", "auth-provider", "config", key], value);
  if (tryParseJson(text) !== undefined) return `${JSON.stringify(document.toJS(), null, 2)}\n`;
  return documents.map((each) => each.toString({ lineWidth: 0, indentSeq: false })).join("");
}
