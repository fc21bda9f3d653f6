import type { V1DeleteOptions } from "@kubernetes/client-node";
import type { Cluster } from "./cluster.ts";
import { ApiError, ignoreNotFound } from "./errors.ts";
import { addressOf, apiVersionOf, finalizersOf, isTerminating, qualifiedPlural } from "./objects.ts";
import { collectionPath, objectPath, withQuery } from "./paths.ts";
import type { Request, RestClient } from "./transport/client.ts";
import { readResource } from "./transport/decode.ts";

export function writer(client: RestClient): Pick<Cluster, "create" | "patch" | "delete"> {
  return {
    async create(kind, object, { dryRun } = {}) {
      const address = addressOf(kind, object);
      const target = writeTo(collectionPath(kind, address.namespace ?? ""), dryRun);
      const body = { apiVersion: apiVersionOf(kind), kind: kind.kind, ...object };
      const info = { verb: "create", ...address };
      return client.send({ method: "POST", ...target, info, body }, readResource);
    },

    async patch(address, body, { dryRun, subresource } = {}) {
      const path = objectPath(address);
      if (path === undefined) {
        const message = `${qualifiedPlural(address.kind)} "${address.name}" not found`;
        throw new ApiError(message, { status: 404, refusal: "not-found" });
      }
      const target = writeTo(subresource ? `${path}/${subresource}` : path, dryRun);
      const info = { verb: "patch", ...address, jsonPatch: Array.isArray(body) };
      const headers = { "Content-Type": `application/${info.jsonPatch ? "json" : "merge"}-patch+json` };
      return client.send({ method: "PATCH", ...target, info, headers, body }, readResource);
    },

    async delete(address, { uid, resourceVersion, propagationPolicy = "Background", dryRun }) {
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
      const info = { verb: "delete", ...address };
      const request: Request = { method: "DELETE", path, info, body, safe: dryRun };
      const last = (await client.send(request, readResource).catch(ignoreNotFound)) ?? {};
      // The answer is a Status or the object's last state. A namespace keeps finalizers in its spec as well.
      const isHeld = isTerminating(last) && (finalizersOf(last).length > 0 || last.kind === "Namespace");
      return isHeld ? last : undefined;
    },
  };
}

function writeTo(path: string, dryRun: boolean | undefined): Pick<Request, "path" | "safe"> {
  return { path: withQuery(path, { fieldManager: "kubectl-svcat", dryRun: dryRun && "All" }), safe: dryRun };
}
