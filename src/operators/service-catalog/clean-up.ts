import { urlSegment, withoutTrailingSlashes } from "../../base/url.ts";
import { quoteForShell } from "../../render/escape.ts";
import type { Identity } from "../interface/ledger.ts";
import { bindingKind, instanceKind } from "./kinds.ts";

/** The controller's client sends this, whatever --osb-api-preferred-version says. */
const apiVersion = "2.14";
const bearer = `-H "Authorization: Bearer $BROKER_TOKEN"`;
const basic = `-u "$BROKER_USER:$BROKER_PASSWORD"`;

function connectionFlags({ auth, tls }: NonNullable<Identity["broker"]>): string[] {
  return [
    ...(auth === "none" ? [] : [auth === "bearer" ? bearer : basic]),
    ...(tls === "own-ca" ? [`--cacert "$BROKER_CA_FILE"`] : []),
    ...(tls === "unverified" ? ["--insecure"] : []),
    `-H 'X-Broker-API-Version: ${apiVersion}'`,
  ];
}

/** The Open Service Broker requests that the controller would have sent. */
export function cleanUp(kind: string, { broker = {}, ids }: Identity): string[] {
  if (kind !== instanceKind.kind && kind !== bindingKind.kind)
    return ["A broker's registration leaves nothing to delete."];
  const unknown: string[] = [];
  const placeholder = (name: string): string => {
    unknown.push(name);
    return name;
  };
  const id = (name: string, value = ids[name]): string =>
    value === undefined ? placeholder(name.toUpperCase()) : urlSegment(value);

  const base = /^https?:\/\//i.test(broker.url ?? "")
    ? broker.url && withoutTrailingSlashes(broker.url)
    : placeholder("BROKER_URL");
  const isBinding = kind === bindingKind.kind;
  const binding = isBinding ? `/service_bindings/${id("binding_id")}` : "";
  const url = `${base}/v2/service_instances/${id("instance_id")}${binding}`;
  const query = `service_id=${id("service_id", ids.service_id ?? ids.class_kube_name)}&plan_id=${id("plan_id")}`;
  const curl = (method: string, target: string): string =>
    ["curl -g -X", method, "-i", ...connectionFlags(broker), quoteForShell(target)].join(" ");
  const polling = [
    "After a 202, ask until the answer is 410 or the state is succeeded (gone) or failed. Add &operation=… if the 202 gave one:",
    curl("GET", `${url}/last_operation?${query}`),
  ];
  // The controller unbinds synchronously, unless an alpha feature gate is on.
  const requests = isBinding
    ? [
        curl("DELETE", `${url}?${query}`),
        "200 or 410 means that it is gone. After a 422 AsyncRequired, send it again with &accepts_incomplete=true.",
      ]
    : [curl("DELETE", `${url}?${query}&accepts_incomplete=true`), "200 or 410 means that it is gone."];
  return [
    ...requests,
    ...polling,
    ...(broker.auth === undefined
      ? [`The record does not say how the broker is signed in to. For a token, replace -u with ${bearer}.`]
      : []),
    ...(unknown.length > 0 ? [`Fill in ${unknown.join(", ")}: the cluster no longer knew.`] : []),
    ...(ids.service_id === undefined && ids.class_kube_name !== undefined
      ? [
          "The class was gone, so service_id is its Kubernetes name. Check it against the broker's /v2/catalog.",
        ]
      : []),
  ];
}
