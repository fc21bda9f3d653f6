import type { V1DeleteOptions } from "@kubernetes/client-node";
import { type Call, type Client, readResource } from "./client.ts";
import type { DeleteOptions, WriteOptions } from "./cluster.ts";
import { ApiError, isRefusal } from "./errors.ts";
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

function writing(path: string, { dryRun }: WriteOptions): Pick<Call, "path" | "harmless"> {
  return {
    path: withQuery(path, { fieldManager: "kubectl-svcat", dryRun: dryRun && "All" }),
    harmless: dryRun,
  };
}

export async function createObject(
  client: Client,
  kind: Kind,
  object: KubeObject,
  options: WriteOptions = {},
): Promise<KubeObject> {
  const address = addressOf(kind, object);
  const call: Call = {
    method: "POST",
    ...writing(collectionPath(kind, address.namespace ?? ""), options),
    purpose: { verb: "create", ...address },
    body: { apiVersion: apiVersionOf(kind), kind: kind.kind, ...object },
  };
  return client.send(call, readResource);
}

export async function patchObject(
  client: Client,
  address: Address,
  patch: Patch,
  options: WriteOptions & { subresource?: string } = {},
): Promise<KubeObject> {
  const path = objectPath(address);
  if (path === undefined) {
    throw new ApiError(`${qualifiedPlural(address.kind)} "${address.name}" not found`, {
      status: 404,
      refusal: "not-found",
    });
  }
  const jsonPatch = Array.isArray(patch);
  const call: Call = {
    method: "PATCH",
    ...writing(options.subresource ? `${path}/${options.subresource}` : path, options),
    purpose: { verb: "patch", ...address, jsonPatch },
    contentType: jsonPatch ? "application/json-patch+json" : "application/merge-patch+json",
    body: patch,
  };
  return client.send(call, readResource);
}

export async function deleteObject(
  client: Client,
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
  try {
    const call: Call = {
      method: "DELETE",
      path,
      purpose: { verb: "delete", ...address },
      body,
      harmless: dryRun,
    };
    const answer = await client.send(call, readResource);
    // The answer is a Status or the object's last state. A namespace keeps finalizers in its spec as well.
    const isHeld = isTerminating(answer) && (finalizersOf(answer).length > 0 || answer.kind === "Namespace");
    return isHeld ? answer : undefined;
  } catch (error) {
    if (isRefusal(error, "not-found")) return undefined;
    throw error;
  }
}
