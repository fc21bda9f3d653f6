import { objectsAt, textAt, textsAt } from "../base/values.ts";
import type { ApiResource } from "./cluster.ts";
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
  const [group = "", version = ""] = api.split("/");
  const path = `/apis/${encodeURIComponent(group)}/${encodeURIComponent(version)}`;
  const answer = await client.send({ method: "GET", path }, readObject);
  if (answer.kind !== "APIResourceList") throw new MalformedResponse();
  return objectsAt(answer, "resources").flatMap((resource) => {
    const [kind, plural] = [textAt(resource, "kind"), textAt(resource, "name")];
    if (kind === undefined || plural === undefined || plural.includes("/")) return [];
    const [shortNames, categories] = [textsAt(resource, "shortNames"), textsAt(resource, "categories")];
    return { group, version, kind, plural, namespaced: resource.namespaced === true, shortNames, categories };
  });
}

export async function serverVersion(client: RestClient): Promise<string> {
  return (
    textAt(await client.send({ method: "GET", path: "/version" }, readObject), "gitVersion") ?? "unknown"
  );
}
