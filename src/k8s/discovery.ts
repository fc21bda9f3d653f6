import { messageOf } from "../base/errors.ts";
import { attempt, inParallel } from "../base/in-parallel.ts";
import { isObject, type JsonObject, objectAt, objectsAt, textAt, textsAt } from "../base/values.ts";
import type { ApiResource, Discovery } from "./cluster.ts";
import { ignoreNotFound } from "./errors.ts";
import { apiVersionOf, type Kind } from "./objects.ts";
import type { RestClient } from "./transport/client.ts";
import { readObject } from "./transport/decode.ts";
import { MalformedResponse } from "./transport/network-errors.ts";

export async function servedApis(client: RestClient): Promise<Set<string>> {
  const answer = await client.send({ method: "GET", path: "/apis" }, readObject);
  if (answer.kind !== "APIGroupList") throw new MalformedResponse();
  const versions = objectsAt(answer, "groups").flatMap((group) => objectsAt(group, "versions"));
  return new Set(versions.flatMap((version) => textAt(version, "groupVersion") ?? []));
}

export async function apiResources(client: RestClient, api: string): Promise<ApiResource[]> {
  const [version = "", group = ""] = api.split("/").reverse();
  const path = `/${group ? `apis/${encodeURIComponent(group)}` : "api"}/${encodeURIComponent(version)}`;
  const answer = await client.send({ method: "GET", path }, readObject);
  if (answer.kind !== "APIResourceList") throw new MalformedResponse();
  return objectsAt(answer, "resources").flatMap((resource) => {
    const [kind, plural] = [textAt(resource, "kind"), textAt(resource, "name")];
    if (kind === undefined || plural === undefined || plural.includes("/")) return [];
    const [shortNames, categories] = [textsAt(resource, "shortNames"), textsAt(resource, "categories")];
    return { group, version, kind, plural, namespaced: resource.namespaced === true, shortNames, categories };
  });
}

const aggregatedTypes = ["v2", "v2beta1"].map(
  (version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`,
);

/** Every kind in one request. Undefined from a server older than 1.27, which answers with its groups alone. */
export async function aggregatedDiscovery(client: RestClient): Promise<Discovery | undefined> {
  const headers = { Accept: [...aggregatedTypes, "application/json"].join(",") };
  const answer = await client.send({ method: "GET", path: "/apis", headers }, readObject);
  if (answer.kind !== "APIGroupDiscoveryList") return undefined;
  const discovery: Discovery = { resources: [], failures: new Map() };
  for (const item of objectsAt(answer, "items")) {
    for (const entry of objectsAt(item, "versions")) {
      const api = { group: textAt(item, "metadata.name") ?? "", version: textAt(entry, "version") ?? "" };
      if (entry.freshness === "Stale")
        discovery.failures.set(
          `${api.group}/${api.version}`,
          "the server behind its APIService does not answer",
        );
      else discovery.resources.push(...objectsAt(entry, "resources").flatMap((one) => resourceOf(api, one)));
    }
  }
  return discovery;
}

function resourceOf(api: { group: string; version: string }, resource: JsonObject): ApiResource[] {
  const [kind, plural] = [textAt(resource, "responseKind.kind"), textAt(resource, "resource")];
  if (kind === undefined || plural === undefined) return [];
  const [shortNames, categories] = [textsAt(resource, "shortNames"), textsAt(resource, "categories")];
  return [{ ...api, kind, plural, namespaced: resource.scope === "Namespaced", shortNames, categories }];
}

export async function discover(
  client: RestClient,
  aggregated: Discovery | undefined,
  apis: string[],
): Promise<Discovery> {
  const wanted = new Set(apis);
  if (aggregated)
    return { ...aggregated, resources: aggregated.resources.filter((one) => wanted.has(apiVersionOf(one))) };
  const failures = new Map<string, string>();
  const resources = await inParallel(apis, async (api) => {
    const listed = await attempt(() => apiResources(client, api));
    if ("value" in listed) return listed.value;
    failures.set(api, messageOf(listed.error));
    return [];
  });
  return { resources: resources.flat(), failures };
}

export async function schemaOf(client: RestClient, kind: Kind): Promise<JsonObject | undefined> {
  const path = `/openapi/v3/apis/${encodeURIComponent(kind.group)}/${encodeURIComponent(kind.version)}`;
  const document = await client.send({ method: "GET", path }, readObject).catch(ignoreNotFound);
  const name = [...kind.group.split(".").reverse(), kind.version, kind.kind].join(".");
  const schema = objectAt(document, "components.schemas")?.[name];
  return isObject(schema) ? schema : undefined;
}

export async function serverVersion(client: RestClient): Promise<string> {
  return (
    textAt(await client.send({ method: "GET", path: "/version" }, readObject), "gitVersion") ?? "unknown"
  );
}
