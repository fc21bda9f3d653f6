import { isTrueAt, type JsonObject, textAt } from "../../base/values.ts";
import type { Access } from "../cluster.ts";
import type { User } from "../config/entries.ts";
import { isStatusError, NotInstalled } from "../errors.ts";
import { apiVersionOf, type Kind } from "../objects.ts";
import { collectionPath } from "../paths.ts";
import type { RestClient } from "../transport/client.ts";
import { readObject } from "../transport/decode.ts";
import { type Credential, tokenClaims } from "./token.ts";

function review(
  client: RestClient,
  group: string,
  version: string,
  name: string,
  spec?: object,
): Promise<JsonObject> {
  const kind: Kind = { group, version, kind: name, plural: `${name.toLowerCase()}s`, namespaced: false };
  const body = { apiVersion: apiVersionOf(kind), kind: name, spec };
  const path = collectionPath(kind, undefined);
  return client.send({ method: "POST", path, info: { verb: "create", kind }, body, safe: true }, readObject);
}

export async function isAllowed(
  client: RestClient,
  { kind, namespace, verb, name, subresource }: Access,
): Promise<boolean> {
  const resource = { group: kind.group, resource: kind.plural, subresource, name };
  const spec = { resourceAttributes: { verb, ...resource, ...(kind.namespaced && { namespace }) } };
  const answer = await review(client, "authorization.k8s.io", "v1", "SelfSubjectAccessReview", spec);
  return isTrueAt(answer, "status.allowed");
}

/** Undefined before Kubernetes 1.27, and for a user who may not ask. */
export async function nameFromServer(client: RestClient): Promise<string | undefined> {
  for (const version of ["v1", "v1beta1"]) {
    try {
      const answer = await review(client, "authentication.k8s.io", version, "SelfSubjectReview");
      return textAt(answer, "status.userInfo.username");
    } catch (error) {
      if (!(error instanceof NotInstalled || isStatusError(error, "forbidden"))) throw error;
    }
  }
  return undefined;
}

/** In the order in which a server looks: the certificate, then the token. */
export async function nameFromCredential(user: User, { certData, token }: Credential): Promise<string> {
  const { X509Certificate } = await import("node:crypto");
  const certificate = certData && new X509Certificate(Buffer.from(certData, "base64")).toLegacyObject();
  const claims = tokenClaims(token);
  const name = textAt(certificate, "subject.CN") ?? textAt(claims, "email") ?? textAt(claims, "sub");
  return name ?? user.username ?? (user.name ? `kubeconfig user ${user.name}` : "unknown");
}
