import { objectsAt } from "../base/values.ts";
import type { Client } from "./client.ts";
import { readObject } from "./client.ts";
import type { Query } from "./cluster.ts";
import { ApiError } from "./errors.ts";
import type { Kind } from "./objects.ts";
import { collectionCall } from "./read.ts";

const asTable = "application/json;as=Table;g=meta.k8s.io;v=v1";

export async function readColumn(
  client: Client,
  kind: Kind,
  query: Query,
  header: string,
): Promise<Map<string, string> | undefined> {
  const call = collectionCall("list", kind, query, { includeObject: "None", resourceVersion: "0" });
  const table = await client.send({ ...call, accept: asTable }, readObject).catch((error) => {
    if (!(error instanceof ApiError && error.status === 406)) throw error;
  });
  const headers = objectsAt(table, "columnDefinitions").map(({ name }) => name);
  if (headers[0] !== "Name" || !headers.includes(header)) return undefined;
  const position = headers.indexOf(header);
  return new Map(
    objectsAt(table, "rows").flatMap(({ cells }): [string, string][] => {
      const [name, value] = Array.isArray(cells) ? [cells[0], cells[position]] : [];
      return typeof name === "string" && typeof value === "string" ? [[name, value]] : [];
    }),
  );
}
