import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../http.ts";
import { Denied } from "../../webhook/review.ts";
import { BTP } from "../crds.ts";
import type { Admission } from "../stand-in.ts";

export const BTP_PREFIX = "services.cloud.sap.com";
export const STALE_LABEL = `${BTP_PREFIX}/stale`;

export function mutate({ object, old, user }: Admission): void {
  const { spec, metadata } = object;
  const isInstance = object.kind === BTP.instance.kind;
  if (old && isInstance) {
    spec.userInfo ??= old.spec.userInfo;
    requireSameAuthor(object, old);
  }
  if (!old || (isInstance && !isDeepStrictEqual(spec, old.spec))) spec.userInfo = user;
  spec.externalName ||= metadata.name;
  if (isInstance) return;
  spec.secretName ||= metadata.name;
  spec.credentialsRotationPolicy &&= {
    rotationFrequency: "72h",
    rotatedBindingTTL: "48h",
    ...spec.credentialsRotationPolicy,
  };
}

export function validate({ operation, object, old }: Admission): void {
  const { metadata, spec, status } = object;
  if (
    operation === "DELETE" &&
    metadata.annotations?.[`${BTP_PREFIX}/preventDeletion`]?.toLowerCase() === "true"
  )
    throw new Denied(`service instance '${metadata.name}' is marked with "prevent deletion"`);
  if (object.kind !== BTP.binding.kind || !old) return;

  const staleId = old.metadata.labels?.[STALE_LABEL];
  if (staleId && spec.credentialsRotationPolicy.enabled)
    throw new Denied("enabling cred rotation for rotated binding is not allowed");
  if (staleId && metadata.labels?.[STALE_LABEL] !== staleId)
    throw new Denied("modifying rotation labels is not allowed");
  if (spec.userInfo) requireSameAuthor(object, old);
  if ((status?.bindingID || staleId) && !isDeepStrictEqual(frozenPart(spec), frozenPart(old.spec)))
    throw new Denied("updating service bindings is not supported");
}

function requireSameAuthor(object: Json, old: Json): void {
  if (!isDeepStrictEqual(object.spec.userInfo, old.spec.userInfo))
    throw new Denied("modifying spec.userInfo is not allowed");
}

function frozenPart(spec: Json): Json {
  return { ...spec, credentialsRotationPolicy: undefined, secretTemplate: undefined, userInfo: undefined };
}
