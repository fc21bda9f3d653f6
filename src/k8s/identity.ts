import type { V1SelfSubjectAccessReviewSpec } from "@kubernetes/client-node";
import { isTrueAt, type JsonObject, textAt } from "../base/values.ts";
import { type Client, readObject } from "./client.ts";
import type { Access } from "./cluster.ts";
import { type Credential, tokenClaims } from "./credential.ts";
import { isRefusal, NotInstalled } from "./errors.ts";
import { apiVersionOf, type Kind } from "./objects.ts";
import { collectionPath } from "./paths.ts";
import type { Profile } from "./profile.ts";

function review(
  client: Client,
  group: string,
  version: string,
  name: string,
  spec?: object,
): Promise<JsonObject> {
  const kind: Kind = { group, version, kind: name, plural: `${name.toLowerCase()}s`, namespaced: false };
  const body = { apiVersion: apiVersionOf(kind), kind: name, spec };
  const path = collectionPath(kind, undefined);
  return client.send(
    { method: "POST", path, purpose: { verb: "create", kind }, body, harmless: true },
    readObject,
  );
}

export async function isAllowed(
  client: Client,
  { verb, kind, namespace, name, subresource }: Access,
): Promise<boolean> {
  const spec: V1SelfSubjectAccessReviewSpec = {
    resourceAttributes: {
      verb,
      group: kind.group,
      resource: kind.plural,
      subresource,
      name,
      namespace: kind.namespaced ? namespace : undefined,
    },
  };
  return isTrueAt(
    await review(client, "authorization.k8s.io", "v1", "SelfSubjectAccessReview", spec),
    "status.allowed",
  );
}

/** Undefined before Kubernetes 1.27, and for a user who may not ask. */
export async function nameFromServer(client: Client): Promise<string | undefined> {
  for (const version of ["v1", "v1beta1"]) {
    try {
      return textAt(
        await review(client, "authentication.k8s.io", version, "SelfSubjectReview"),
        "status.userInfo.username",
      );
    } catch (error) {
      if (!(error instanceof NotInstalled || isRefusal(error, "forbidden"))) throw error;
    }
  }
  return undefined;
}

/** In the order in which a server looks: impersonation, then the certificate, then the token. */
export async function nameFromCredentials(
  { impersonation, user }: Profile,
  { keyPair, authorization }: Credential,
): Promise<string> {
  const claims = tokenClaims(authorization);
  return (
    impersonation.user ??
    (keyPair && (await commonName(keyPair.cert))) ??
    textAt(claims, "email") ??
    textAt(claims, "sub") ??
    user.username ??
    (user.name ? `kubeconfig user ${user.name}` : "unknown")
  );
}

async function commonName(certificate: string): Promise<string | undefined> {
  const { X509Certificate } = await import("node:crypto");
  return textAt(new X509Certificate(certificate).toLegacyObject(), "subject.CN");
}
