import { delimiter, join, resolve } from "node:path";
import { kubectl } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { MissingFile, mebibyte, readTextFile } from "../base/text-file.ts";
import { isObject, type JsonObject, numberAt, tryParseJson } from "../base/values.ts";
import { Section } from "./kubeconfig-section.ts";
import type { Environment } from "./surroundings.ts";

export const kubeconfigFile = { what: "kubeconfig", limit: 16 * mebibyte };

/** Several files as one. Whichever file first defines a name, or the current context, wins. */
export interface Kubeconfig {
  searched: string[];
  found: string[];
  currentContext: string | undefined;
  clusters: Map<string, Section>;
  users: Map<string, Section>;
  contexts: Map<string, Section>;
}

export async function loadKubeconfig(
  explicitPath: string | undefined,
  env: Environment,
): Promise<Kubeconfig> {
  const config: Kubeconfig = {
    searched: explicitPath ? [explicitPath] : defaultPaths(env),
    found: [],
    currentContext: undefined,
    clusters: new Map(),
    users: new Map(),
    contexts: new Map(),
  };
  for (const path of config.searched) {
    const text = await readTextFile(path, kubeconfigFile).catch((error) => {
      if (explicitPath || !(error instanceof MissingFile)) throw error;
    });
    if (text === undefined) continue;
    const file = new Section(await parse(text, path), resolve(path));
    config.found.push(path);
    config.currentContext ??= file.text("current-context");
    addEntries(config.clusters, file, "cluster");
    addEntries(config.users, file, "user");
    addEntries(config.contexts, file, "context");
  }
  return config;
}

/** For completion: reads files and connects to nothing. */
export async function kubeconfigNames(
  flags: { kubeconfig?: string },
  env: Environment,
  section: "contexts" | "clusters" | "users" = "contexts",
): Promise<string[]> {
  return [...(await loadKubeconfig(flags.kubeconfig, env))[section].keys()].sort();
}

function defaultPaths(env: Environment): string[] {
  if (env.KUBECONFIG) return [...new Set(env.KUBECONFIG.split(delimiter).filter((path) => path !== ""))];
  const home = env.HOME || env.USERPROFILE;
  return home ? [join(home, ".kube", "config")] : [];
}

function addEntries(merged: Map<string, Section>, file: Section, key: string): void {
  const seen = new Set<string>();
  for (const entry of file.sections(`${key}s`)) {
    const name = entry.text("name") ?? "";
    if (seen.has(name)) throw file.fault(`two ${key}s are named "${name}"`);
    seen.add(name);
    if (!merged.has(name)) merged.set(name, entry.named(key, name));
  }
}

async function parse(text: string, path: string): Promise<JsonObject> {
  const content = tryParseJson(text) ?? (await parseYaml(text, path)) ?? {};
  if (isObject(content) && (content.kind ?? "Config") === "Config") return content;
  throw new Failure(`the file ${path} is not a kubeconfig`, {
    advice: [{ say: "Check --kubeconfig and KUBECONFIG." }],
  });
}

/** Every command pays for this, and js-yaml takes less than half as long as the `yaml` package. */
async function parseYaml(text: string, path: string): Promise<unknown> {
  const { CORE_SCHEMA, loadAll, types } = (await import("js-yaml")) as JsYaml;
  try {
    const schema = CORE_SCHEMA.extend({ implicit: [types.merge] });
    // `json` lets a repeated key override the first, as it does in kubectl.
    return loadAll(text, null, { schema, json: true }).find((document) => document != null);
  } catch (error) {
    // The parser's message quotes the file, which holds credentials, so only the position is shown.
    const line = numberAt(error, "mark.line");
    throw new Failure(
      `the kubeconfig ${path} is not valid YAML${line === undefined ? "" : ` at line ${line + 1}`}`,
      {
        advice: [{ say: "Mend the file, then check it:", run: kubectl("config", "view") }],
      },
    );
  }
}

/** Its declarations leave out `types`. */
type JsYaml = typeof import("js-yaml") & { types: { merge: import("js-yaml").Type } };
