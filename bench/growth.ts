// How the work grows with the cluster. A loopback server plays the large lists, and the API server the rest.
import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import type { Json } from "../sandbox/http.ts";
import type { Hook, ProxiedRequest } from "../test/support/proxy.ts";
import { type Bench, behindProxy, type Scenario } from "./bench.ts";
import { type Size, sizeAt, times } from "./fixtures.ts";
import { checked, type Finished, race } from "./measure.ts";
import { type Finding, ratio } from "./report.ts";

const GROWTH = 10;

interface Item {
  labels: Json;
  cells: string[];
  json: Buffer;
}

export function tenfold(args: string, rows: keyof Size): Scenario {
  return async (bench) => {
    const { results, small, large } = await raceSizes(bench, args, rows, bench.scale);
    const memory = results.get(large)?.megabytes ?? Number.NaN;
    return {
      title: `\`${args}\` at ten times the size`,
      results,
      goals: [
        { what: "Growth in time", value: ratio(results, large, small), bound: "at most", limit: GROWTH },
        { what: "Peak memory in MB", value: memory, bound: "under", limit: 500 },
      ],
    };
  };
}

export const doctor: Scenario = async (bench) => {
  const { results, requests } = await raceSizes(bench, "doctor -A", "instances", bench.scale / GROWTH, false);
  const [few = 0, many = 0] = requests;
  return {
    title: "`doctor -A`",
    results,
    goals: [
      {
        what: "Extra requests for ten times the objects, paging aside",
        value: many - few,
        bound: "at most",
        limit: 0,
      },
    ],
    notes: [`It made ${few} and ${many} requests, paging aside.`],
  };
};

async function raceSizes(
  { sandbox, fixtures, launch, ours, rounds }: Bench,
  args: string,
  rows: keyof Size,
  scale: number,
  printsEachRow = true,
): Promise<{ results: Finding["results"]; small: string; large: string; requests: number[] }> {
  const proxy = await behindProxy(sandbox);
  const requests: number[] = [];
  const contenders = [scale, scale * GROWTH].map(sizeAt).map((size, index) => {
    const store = (count: number, make: (index: number) => Json): Item[] =>
      times(count, (position) => {
        const object = make(position);
        object.metadata.resourceVersion = "1";
        const { labels, name } = object.metadata;
        return { labels, cells: [name, object.spec.externalName], json: Buffer.from(JSON.stringify(object)) };
      });
    const path = (kind: string): string => sandbox.api.path(kind, "", { allNamespaces: true });
    const hook = serveLists({
      [path("clusterClass")]: store(size.classes, (position) => fixtures.class(position)),
      [path("clusterPlan")]: store(size.plans, (position) => fixtures.plan(position)),
      [path("instance")]: store(rows === "instances" ? size.instances : 0, (position) =>
        fixtures.instance(position, size),
      ),
    });
    const run = async (): Promise<Finished> => {
      proxy.intercept(hook);
      const finished = checked(
        await launch([...ours, ...args.split(" ")], proxy.env),
        printsEachRow ? size[rows] : 1,
      );
      requests[index] = proxy.requests.splice(0).filter(({ query }) => !query.has("continue")).length;
      return finished;
    };
    return [`${size[rows]} ${rows}`, run] as const;
  });
  const results = await race(Object.fromEntries(contenders), rounds).finally(proxy.stop);
  const [small = "", large = ""] = results.keys();
  return { results, small, large, requests };
}

function serveLists(lists: Record<string, Item[]>): Hook {
  return (request, _forward, response) => {
    const items = lists[request.path];
    if (!items) return undefined;
    const tests = (request.query.get("labelSelector")?.split(/,(?![^()]*\))/) ?? []).map(parseTerm);
    const selected = items.filter(({ labels }) => tests.every((passes) => passes(labels)));
    if (request.headers.accept?.includes("as=Table")) {
      const columnDefinitions = [{ name: "Name" }, { name: "External-Name" }];
      return { status: 200, body: { columnDefinitions, rows: selected.map(({ cells }) => ({ cells })) } };
    }
    sendPage(selected, request, response);
    return "hang";
  };
}

/** Pages as an API server does: a list from its cache ignores the limit. */
function sendPage(items: Item[], { query }: ProxiedRequest, response: ServerResponse): void {
  const start = Number(query.get("continue"));
  const end = start + ((query.get("resourceVersion") !== "0" && Number(query.get("limit"))) || items.length);
  const more = end < items.length && { continue: String(end), remainingItemCount: items.length - end };
  const [comma, page] = [Buffer.from(","), items.slice(start, end)];
  function* chunks(): Generator<Buffer | string> {
    yield '{"apiVersion":"servicecatalog.k8s.io/v1beta1","items":[';
    for (let first = 0; first < page.length; first += 100) {
      const batch = page.slice(first, first + 100).flatMap(({ json }) => [comma, json]);
      yield Buffer.concat(first === 0 ? batch.slice(1) : batch);
    }
    yield `],"kind":"List","metadata":${JSON.stringify({ resourceVersion: "1", ...more })}}\n`;
  }
  Readable.from(chunks()).pipe(response.writeHead(200, { "content-type": "application/json" }));
}

function parseTerm(term: string): (labels: Json) => boolean {
  if (term.startsWith("!")) return (labels) => !(term.slice(1) in labels);
  const [, key, values] = /^(.+?)(?:=| in \()([\w,]+)\)?$/.exec(term) ?? [];
  if (!key) throw new Error(`The benchmark's server cannot read the selector "${term}".`);
  const wanted = new Set(values?.split(","));
  return (labels) => wanted.has(labels[key]);
}
