import { objectsAt, textAt } from "../base/values.ts";
import type { RestClient } from "./transport/client.ts";
import { readObject } from "./transport/decode.ts";
import { MalformedResponse } from "./transport/network-errors.ts";

export async function servedApis(client: RestClient): Promise<Set<string>> {
  const answer = await client.send({ method: "GET", path: "/apis" }, readObject);
  if (answer.kind !== "APIGroupList") throw new MalformedResponse();
  const versions = objectsAt(answer, "groups").flatMap((group) => objectsAt(group, "versions"));
  return new Set(versions.flatMap((version) => textAt(version, "groupVersion") ?? []));
}

export async function serverVersion(client: RestClient): Promise<string> {
  return (
    textAt(await client.send({ method: "GET", path: "/version" }, readObject), "gitVersion") ?? "unknown"
  );
}
