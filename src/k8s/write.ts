import type { V1DeleteOptions } from "@kubernetes/client-node";
import type { DeleteOptions, WriteOptions } from "./cluster.ts";
import { ApiError, ignoreNotFound } from "./errors.ts";
import {
  type Address,
  addressOf,
  apiVersionOf,
  finalizersOf,
  isTerminating,
  type Kind,
  type KubeObject,
  qualifiedPlural,
} from "./objects.ts";
import type { Patch } from "./patch.ts";
import { collectionPath, objectPath, withQuery } from "./paths.ts";
import type { Request, RestClient } from "./transport/client.ts";
import { readResource } from "./transport/decode.ts";

function writing(path: string, { dryRun }: WriteOptions): Pick<Request, "path" | "safe"> {
  return {
    path: withQuery(path, { fieldManager: "kubectl-svcat", dryRun: dryRun && "All" }),
    safe: dryRun,
  };
}

export async function createObject(
  client: RestClient,
  kind: Kind,
  object: KubeObject,
  options: WriteOptions = {},
): Promise<KubeObject> {
  const address = addressOf(kind, object);
  const request: Request = {
    method: "POST",
    ...writing(collectionPath(kind, address.namespace ?? ""), options),
    info: { verb: "create", ...address },
    body: { apiVersion: apiVersionOf(kind), kind: kind.kind, ...object },
  };
  return client.send(request, readResource);
}

export async function patchObject(
  client: RestClient,
  address: Address,
  patch: Patch,
  options: WriteOptions & { subresource?: string } = {},
): Promise<KubeObject> {
  const path = objectPath(address);
  if (path === undefined) {
    const message = `${qualifiedPlural(address.kind)} "${address.name}" not found`;
    throw new ApiError(message, { status: 404, refusal: "not-found" });
  }
  const jsonPatch = Array.isArray(patch);
  const request: Request = {
    method: "PATCH",
    ...writing(options.subresource ? `${path}/${options.subresource}` : path, options),
    info: { verb: "patch", ...address, jsonPatch },
    headers: { "Content-Type": `application/${jsonPatch ? "json" : "merge"}-patch+json` },
    body: patch,
  };
  return client.send(request, readResource);
}

export async function deleteObject(
  client: RestClient,
  address: Address,
  { uid, resourceVersion, propagationPolicy = "Background", dryRun }: DeleteOptions,
): Promise<KubeObject | undefined> {
  const path = objectPath(address);
  if (path === undefined) return undefined;
  // With a body, the server ignores options in the query, a dry run included.
  const body: V1DeleteOptions = {
    apiVersion: "v1",
    kind: "DeleteOptions",
    preconditions: { uid, resourceVersion },
    propagationPolicy,
    dryRun: dryRun ? ["All"] : undefined,
  };
  const request: Request = {
    method: "DELETE",
    path,
    info: { verb: "delete", ...address },
    body,
    safe: dryRun,
  };
  const answer = (await client.send(request, readResource).catch(ignoreNotFound)) ?? {};
  // The answer is a Status or the object's last state. A namespace keeps finalizers in its spec as well.
  const isHeld = isTerminating(answer) && (finalizersOf(answer).length > 0 || answer.kind === "Namespace");
  return isHeld ? answer : undefined;
}
