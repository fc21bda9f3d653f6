import type { Json } from "../http.ts";
import { Blocked, type Context } from "./context.ts";
import { decodeSecret } from "./osb.ts";
import { goJson } from "./parameters.ts";

const asText = (value: unknown): string => (typeof value === "string" ? value : goJson(value));

function problem(cause: string): Blocked {
  return new Blocked("ErrorInjectingBindResult", `Error injecting bind result: ${cause}`);
}

/** Puts a broker's credentials in the binding's Secret, unless a Secret of that name is another's. */
export async function injectCredentials(context: Context, binding: Json, credentials: Json): Promise<void> {
  const { api } = context;
  const { apiVersion, kind, metadata, spec } = binding;
  const { name, namespace, uid } = metadata;
  for (const transform of spec.secretTransforms ?? []) await applyTransform(context, transform, credentials);
  const data = Object.fromEntries(
    Object.entries(credentials).map(([key, value]) => [key, Buffer.from(asText(value)).toString("base64")]),
  );
  const existing = await api.get("secret", spec.secretName, { namespace });
  if (
    existing &&
    !existing.metadata.ownerReferences?.some((each: Json) => each.controller && each.uid === uid)
  ) {
    throw problem(
      `Secret "${namespace}/${spec.secretName}" is not owned by ServiceBinding, controllerRef: nil`,
    );
  }
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
  const write = existing
    ? api.replace({ ...existing, data })
    : api.create("secret", { metadata: { name: spec.secretName, namespace, ownerReferences }, data });
  await write.catch((error) => {
    throw problem(`Unexpected error creating Secret "${namespace}/${spec.secretName}": ${error.message}`);
  });
}

async function applyTransform({ api }: Context, transform: Json, credentials: Json): Promise<void> {
  const { addKey, renameKey, addKeysFrom, removeKey } = transform;
  if (addKey) credentials[addKey.key] = fillTemplate(addKey.jsonPathExpression, credentials);
  else if (renameKey && renameKey.from in credentials) {
    credentials[renameKey.to] = credentials[renameKey.from];
    delete credentials[renameKey.from];
  } else if (addKeysFrom) {
    const secret = await api.get("secret", addKeysFrom.secretRef.name, addKeysFrom.secretRef);
    if (!secret) throw problem(`secrets "${addKeysFrom.secretRef.name}" not found`);
    Object.assign(credentials, decodeSecret(secret));
  } else if (removeKey) delete credentials[removeKey.key];
}

/** The part of JSONPath that credentials need: text, `{.a.b[0]}` and `{"quoted text"}`. */
function fillTemplate(template: string, credentials: Json): string {
  return template.replace(/\{("(?:[^"\\]|\\.)*"|[^}]*)(\}|$)/g, (_, expression: string, closed: string) => {
    if (!closed) throw problem("unclosed action");
    if (expression.startsWith('"')) return JSON.parse(expression);
    let value = credentials;
    for (const step of expression.match(/[^$.[\]']+/g) ?? []) {
      value = value?.[step];
      if (value === undefined) throw problem(`${step} is not found`);
    }
    return asText(value);
  });
}
