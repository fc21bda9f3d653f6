// The part of Cloud Foundry's v3 API that the operator's objects stand for.

import { Failure } from "../../../base/errors.ts";
import { urlSegment } from "../../../base/url.ts";
import { type Json, type JsonObject, objectAt, objectsAt, textAt } from "../../../base/values.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import { coreKinds, type KubeObject, nameOf, namespaceOf, refOf, uidOf } from "../../../k8s/objects.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { CachedReader, Forbidden } from "../../interface/reader.ts";
import type { Paging, PlatformAccess } from "../../shared/platform/client.ts";
import { secretValue } from "../../shared/secret-value.ts";
import { ownerLabel } from "../keys.ts";
import { bindingKind, collectionOf } from "../kinds.ts";
import { requireSecretOf } from "./credentials.ts";

/** Each takes the Kubernetes kind that stands for the resource. */
export interface CloudFoundryApi {
  /** Undefined when it does not exist, or the space's user may not see it. */
  get(kind: string, guid: string): Promise<JsonObject | undefined>;
  /** A path with its query. */
  list(path: string): Promise<JsonObject[]>;
  ownedBy(kind: string, uid: string): Promise<JsonObject[]>;
  /** Returns the GUID of the job that carries it out. It never skips the broker, as `purge=true` would. */
  delete(kind: string, guid: string): Promise<string | undefined>;
  /** The platform's words, once a job has failed. */
  failureOf(job: string): Promise<string | undefined>;
  /** Returns the error if Cloud Foundry turned it down, and so changed nothing. */
  patch(kind: string, guid: string, change: JsonObject): Promise<Failure | undefined>;
  /** Likewise. */
  create(kind: string, resource: JsonObject): Promise<Failure | undefined>;
  /** Of a key. Never print them. */
  credentialsOf(guid: string): Promise<JsonObject | undefined>;
}

const paging: Paging = { items: "resources", next: (page) => textAt(page, "pagination.next.href") };

export function pathOf(kind: string, guid: string): string {
  return `${collectionOf(kind)}/${urlSegment(guid)}`;
}

export function ownerSearch(kind: string, uid: string): string {
  return `${collectionOf(kind)}?label_selector=${urlSegment(`${ownerLabel}=${uid}`)}`;
}

/** With the space's credentials. `timeout` bounds each request, where the command's own would be too long. */
export function apiOf(
  space: Subject,
  reader: CachedReader,
  timeout?: number,
): Promise<CloudFoundryApi | Forbidden> {
  return reader.remote(`cf ${uidOf(space.object)} ${timeout}`, async (cluster) => {
    const found = await requireSecretOf(space, reader);
    if (found === "forbidden") return found;
    const secret = await unlessForbidden(cluster.get(refOf(coreKinds.secret, found)), "forbidden");
    if (secret === "forbidden") return secret;

    const { openPlatform, PlatformError } = await import("../../shared/platform/client.ts");
    const network = { ...cluster.network, timeout: timeout ?? cluster.network.timeout };
    const platform = await openPlatform(accessIn(secret ?? found), network);
    const write = (method: "PATCH" | "POST", path: string, body: JsonObject): Promise<Failure | undefined> =>
      platform.send(method, path, body).then(
        () => undefined,
        (error) => {
          if (error instanceof PlatformError && error.answer.status < 500) return error;
          throw error;
        },
      );
    return {
      get: (kind, guid) => platform.find(pathOf(kind, guid)),
      list: (path) => platform.list(path, paging),
      ownedBy: (kind, uid) => platform.list(ownerSearch(kind, uid), paging),
      delete: async (kind, guid) =>
        (await platform.delete(pathOf(kind, guid)))?.headers.location?.split("/").at(-1),
      async failureOf(guid) {
        const job = await platform.find(`/v3/jobs/${urlSegment(guid)}`);
        return job?.state === "FAILED" ? (errorOf(job) ?? "its job has failed") : undefined;
      },
      patch: (kind, guid, change) => write("PATCH", pathOf(kind, guid), change),
      create: (kind, resource) => write("POST", collectionOf(kind), resource),
      credentialsOf: async (guid) =>
        objectAt(await platform.find(`${pathOf(bindingKind.kind, guid)}/details`), "credentials"),
    };
  });
}

function accessIn(secret: KubeObject): PlatformAccess {
  const source = `the Secret ${namespaceOf(secret)}/${nameOf(secret)}`;
  const read = (key: string): string => {
    const value = secretValue(secret, key);
    if (value !== "") return value;
    throw new Failure(`${source} has no ${key}`, {
      advice: [{ say: "The operator needs url, username and password in it." }],
    });
  };
  const [url, username, password] = [read("url"), read("username"), read("password")];
  return {
    name: "Cloud Foundry",
    url,
    source,
    secrets: [password, username],
    errorOf,
    async tokenRequest(get) {
      const root = await get("/");
      const server = textAt(root, "links.uaa.href") ?? textAt(root, "links.login.href") ?? "";
      return {
        url: `${server.replace(/\/$/, "")}/oauth/token`,
        client: { username: "cf", password: "" },
        form: { grant_type: "password", username, password },
      };
    },
  };
}

function errorOf(body: Json | undefined): string | undefined {
  const [error] = objectsAt(body, "errors");
  return textAt(error, "detail") ?? textAt(error, "title");
}
