import type { V1DeleteOptions } from "@kubernetes/client-node";
import type { Cluster } from "./cluster.ts";
import { ignoreNotFound, StatusError } from "./errors.ts";
import { apiVersionOf, finalizersOf, isTerminating, qualifiedPlural, refOf } from "./objects.ts";
import { collectionPath, objectPath, withQuery } from "./paths.ts";
import type { Request, RestClient } from "./transport/client.ts";
import { readResource } from "./transport/decode.ts";

export function writer(client: RestClient): Pick<Cluster, "create" | "patch" | "delete"> {
  return {
    async create(kind, object, { dryRun } = {}) {
      const ref = refOf(kind, object);
      const target = writeTo(collectionPath(kind, ref.namespace ?? ""), dryRun);
      const body = { apiVersion: apiVersionOf(kind), kind: kind.kind, ...object };
      const info = { verb: "create", ...ref };
      return client.send({ method: "POST", ...target, info, body }, readResource);
    },

    async patch(ref, body, { dryRun, subresource } = {}) {
      const path = objectPath(ref);
      if (path === undefined) {
        const message = `${qualifiedPlural(ref.kind)} "${ref.name}" not found`;
        throw new StatusError(message, { status: 404, reason: "not-found" });
      }
      const target = writeTo(subresource ? `${path}/${subresource}` : path, dryRun);
      const info = { verb: "patch", ...ref, jsonPatch: Array.isArray(body) };
      const headers = { "Content-Type": `application/${info.jsonPatch ? "json" : "merge"}-patch+json` };
      return client.send({ method: "PATCH", ...target, info, headers, body }, readResource);
    },

    async delete(ref, { uid, resourceVersion, propagationPolicy = "Background", dryRun }) {
      const path = objectPath(ref);
      if (path === undefined) return undefined;
      // With a body, the server ignores options in the query, a dry run included.
      const body: V1DeleteOptions = {
        apiVersion: "v1",
        kind: "DeleteOptions",
        preconditions: { uid, resourceVersion },
        propagationPolicy,
        dryRun: dryRun ? ["All"] : undefined,
      };
      const info = { verb: "delete", ...ref };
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
