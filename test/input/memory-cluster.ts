// One server that plays the API server and both platforms. It hands out what no real one would accept or send.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { close, type Json, LOOPBACK, listen } from "../../sandbox/http.ts";
import { main } from "../../src/main.ts";
import { words } from "../support/cli.ts";

export interface State {
  /** Each as `API KIND [CATEGORY]`, with `/` before the kind if it has no namespace. */
  kinds: string[];
  objects: Json[];
  /** The body of a platform's answer: text as it is, anything else as JSON. */
  platform?(url: URL): unknown;
}

const noSuchApi = "404 page not found";

function resourceOf(line: string) {
  const [api, scoped, ...categories] = line.split(" ");
  const kind = scoped.replace("/", "");
  const name = kind.toLowerCase() + (kind.endsWith("s") ? "es" : "s");
  return { api, kind, name, namespaced: kind === scoped, categories };
}

function isSelected({ metadata }: Json, query: URLSearchParams): boolean {
  const terms = (name) =>
    (query.get(name) ?? "")
      .split(",")
      .filter(Boolean)
      .map((term) => term.split("="));
  return (
    terms("labelSelector").every(
      ([key, value]) => key.includes(" in ") || metadata.labels?.[key] === (value ?? "true"),
    ) && terms("fieldSelector").every(([key, value]) => key === "metadata.name" && metadata.name === value)
  );
}

function answerOfCluster({ kinds, objects }: State, { pathname, searchParams }: URL): unknown {
  const resources = kinds.map(resourceOf);
  const apis = [...new Set(resources.map(({ api }) => api))];
  if (pathname === "/apis")
    return { kind: "APIGroupList", groups: apis.map((groupVersion) => ({ versions: [{ groupVersion }] })) };
  const [, api = "v1", namespace, plural, name] =
    /^\/(?:api\/v1|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?/.exec(
      pathname,
    ) ?? [];
  if (api === "v1" && plural === undefined)
    return { kind: "APIResourceList", resources: [resourceOf("v1 Secret")] };
  if (api.includes(".") && !apis.includes(api)) return noSuchApi;
  if (plural === undefined)
    return { kind: "APIResourceList", resources: resources.filter((one) => one.api === api) };
  const items = objects.filter(
    (object) =>
      object.apiVersion === api &&
      resourceOf(`${api} ${object.kind}`).name === plural &&
      (namespace === undefined || object.metadata.namespace === namespace) &&
      isSelected(object, searchParams),
  );
  return name === undefined ? { metadata: {}, items } : items.find(({ metadata }) => metadata.name === name);
}

export async function startMemoryCluster() {
  const directory = mkdtempSync(join(tmpdir(), "svcat-input-"));
  const kubeconfig = join(directory, "kubeconfig");
  let state: State = { kinds: [], objects: [] };
  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "", origin);
    const sent = await text(request);
    const answer = () => {
      if (url.pathname === "/oauth/token") return { access_token: "token" };
      if (url.pathname === "/") return { links: { uaa: { href: origin } } };
      if (!url.pathname.startsWith("/api")) return state.platform?.(url);
      if (request.method !== "POST") return answerOfCluster(state, url);
      const object = { metadata: {}, ...JSON.parse(sent) };
      if (url.pathname.endsWith("reviews")) return { ...object, status: { allowed: true } };
      if (!url.searchParams.has("dryRun")) state.objects.push(object);
      return object;
    };
    const body = answer();
    response.writeHead(body === undefined || body === noSuchApi ? 404 : 200, {
      "content-type": "application/json",
    });
    const missing = { kind: "Status", code: 404, reason: "NotFound", details: { name: "it" } };
    // Written in full, a value too deep for JSON.stringify.
    const expand = (json) =>
      json.replace(/"nested (\d+)"/g, (_, levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`);
    response.end(
      typeof body === "string" ? body : expand(JSON.stringify(body === undefined ? missing : body)),
    );
  });
  const origin = `http://${LOOPBACK}:${await listen(server)}`;
  const config = {
    clusters: [{ name: "it", cluster: { server: origin } }],
    contexts: [{ name: "it", context: { cluster: "it", namespace: "shop" } }],
    "current-context": "it",
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  const env = { KUBECONFIG: kubeconfig, HOME: directory, NO_COLOR: "1" };

  return {
    origin,
    env,
    hold(next: State): void {
      state = { ...next, objects: [...next.objects] };
    },
    /** With `columns`, stdout is a terminal. */
    async svcat(line: string, columns?: number) {
      const written = { stdout: [], stderr: [] };
      const stream = (name) => ({ write: (piece) => written[name].push(piece) });
      const code = await main(words(line), {
        programName: "svcat",
        binDirectory: directory,
        env,
        signal: AbortSignal.timeout(10_000),
        stdin: Readable.from([]),
        stdout: { ...stream("stdout"), isTTY: columns !== undefined, columns },
        stderr: stream("stderr"),
      });
      return { code, stdout: written.stdout.join(""), stderr: written.stderr.join("") };
    },
    async stop(): Promise<void> {
      await close(server);
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
