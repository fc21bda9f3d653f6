import { delimiter, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { kubectl } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { MissingFile, mebibyte, readTextFile } from "../../base/text-file.ts";
import { isObject, numberAt } from "../../base/values.ts";
import type { Environment } from "../options.ts";
import { clusterOf, contextOf, userOf } from "./entries.ts";
import { Section } from "./section.ts";
import { parseYaml } from "./yaml.ts";

export const kubeconfigFile = { what: "kubeconfig", limit: 16 * mebibyte };

export interface LoadedConfig {
  config: KubeConfig;
  searched: string[];
  found: string[];
}

export async function loadKubeconfig(
  explicitPath: string | undefined,
  env: Environment,
): Promise<LoadedConfig> {
  const searched = explicitPath ? [explicitPath] : defaultPaths(env);
  const files = new Map<string, Section>();
  for (const path of searched) {
    const text = await readTextFile(path, kubeconfigFile).catch((error) => {
      if (explicitPath || !(error instanceof MissingFile)) throw error;
    });
    if (text !== undefined) files.set(path, await parse(text, path));
  }
  return { config: mergeFirstWins([...files.values()]), searched, found: [...files.keys()] };
}

function defaultPaths(env: Environment): string[] {
  if (env.KUBECONFIG) return [...new Set(env.KUBECONFIG.split(delimiter).filter((path) => path !== ""))];
  const home = env.HOME || env.USERPROFILE;
  return home ? [join(home, ".kube", "config")] : [];
}

/** client-node takes the last file's current context, and throws when two files define one name. */
function mergeFirstWins(files: Section[]): KubeConfig {
  function entries<T>(key: string, read: (name: string, source: Section) => T): T[] {
    const merged = new Map<string, T>();
    for (const file of files) {
      const seen = new Set<string>();
      for (const entry of file.sections(`${key}s`)) {
        const name = entry.text("name") ?? "";
        if (seen.has(name)) throw file.error(`two ${key}s are named "${name}"`);
        seen.add(name);
        if (name === "" || merged.has(name)) continue;
        merged.set(name, read(name, entry.section(key, `${key} "${name}" of the kubeconfig`)));
      }
    }
    return [...merged.values()];
  }
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: entries("cluster", clusterOf),
    users: entries("user", userOf),
    contexts: entries("context", contextOf),
    currentContext: files.map((file) => file.text("current-context")).find(Boolean),
  });
  return config;
}

async function parse(text: string, path: string): Promise<Section> {
  const content = await parseYaml(text).catch((error) => {
    // The parser's message quotes the file, which holds credentials, so only the position is shown.
    const line = numberAt(error, "mark.line");
    const where = line === undefined ? "" : ` at line ${line + 1}`;
    throw new Failure(`the kubeconfig ${path} is not valid YAML${where}`, {
      advice: [{ say: "Mend the file, then check it:", run: kubectl("config", "view") }],
    });
  });
  const values = content ?? {};
  if (isObject(values) && (values.kind ?? "Config") === "Config") return new Section(values, resolve(path));
  throw new Failure(`the file ${path} is not a kubeconfig`, {
    advice: [{ say: "Check --kubeconfig and KUBECONFIG." }],
  });
}
