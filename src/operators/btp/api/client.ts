// SAP Service Manager's API, as one access Secret opens it.

import { Failure } from "../../../base/errors.ts";
import { urlSegment } from "../../../base/url.ts";
import { type JsonObject, textAt, textsAt } from "../../../base/values.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import type { KubeObject, ObjectRef } from "../../../k8s/objects.ts";
import type { ServiceKind } from "../../interface/kinds.ts";
import type { CachedReader, Forbidden } from "../../interface/reader.ts";
import type { PlatformAccess } from "../../shared/platform/client.ts";
import { secretValue } from "../../shared/secret-value.ts";
import { type AccessQuery, requireAccessSecret } from "./credentials.ts";

export interface ServiceManagerApi {
  /** `the Secret sap-btp-operator/sap-btp-service-operator`. */
  source: string;
  /** Undefined when it does not exist, or is another subaccount's. */
  get(path: string): Promise<JsonObject | undefined>;
  list(path: string, query?: Record<string, string>): Promise<JsonObject[]>;
  /** The deletion may go on afterwards, as the resource's last operation shows. */
  delete(path: string): Promise<unknown>;
  /** The subaccount that the credentials open, if Service Manager shows it. */
  subaccount(): Promise<string | undefined>;
}

export function pathOf({ noun }: ServiceKind, id: string): string {
  return `/v1/service_${noun}s/${urlSegment(id)}`;
}

/** With the credentials that the operator would use. */
export async function serviceManagerFor(
  query: AccessQuery,
  reader: CachedReader,
  timeout?: number,
): Promise<ServiceManagerApi | Forbidden> {
  const secret = await requireAccessSecret(query, reader);
  return secret === "forbidden" ? secret : serviceManagerAt(secret, reader, timeout);
}

/** `timeout` bounds each request, where the command's own would be too long. */
export function serviceManagerAt(
  ref: ObjectRef,
  reader: CachedReader,
  timeout?: number,
): Promise<ServiceManagerApi | Forbidden> {
  const source = `the Secret ${ref.namespace}/${ref.name}`;
  return reader.remote(`btp ${source} ${timeout}`, async (cluster) => {
    const secret = await unlessForbidden(cluster.get(ref), "forbidden");
    if (secret === "forbidden") return secret;
    if (secret === undefined) throw new Failure(`${source} was not found`);
    // The operator would also take a certificate from another namespace, and so from beside another address.
    const certificate =
      secretValue(secret, "clientsecret") || certificateIn(secret)
        ? secret
        : await unlessForbidden(cluster.get({ ...ref, name: `${ref.name}-tls` }), "forbidden");
    if (certificate === "forbidden") return certificate;

    const { openPlatform } = await import("../../shared/platform/client.ts");
    const network = { ...cluster.network, timeout: timeout ?? cluster.network.timeout };
    const platform = await openPlatform(accessIn(secret, certificateIn(certificate), source), network);
    return {
      source,
      get: platform.find,
      list(path, query = {}) {
        const pageAt = (token?: string): string =>
          `${path}?${new URLSearchParams({ ...query, ...(token && { token }) })}`;
        const next = (page: JsonObject): string | undefined => {
          const token = textAt(page, "token");
          return token && pageAt(token);
        };
        return platform.list(pageAt(), { items: "items", next });
      },
      delete: platform.delete,
      async subaccount() {
        const claimed = textAt(await platform.claims(), "ext_attr.subaccountid");
        if (claimed !== undefined) return claimed;
        const { items } = await platform.get("/v1/service_instances?max_items=1");
        return Array.isArray(items) ? textsAt(items[0], "labels.subaccount_id")[0] : undefined;
      },
    };
  });
}

function certificateIn(secret: KubeObject | undefined): PlatformAccess["certificate"] {
  const [certData, keyData] = ["tls.crt", "tls.key"].map((key) =>
    Buffer.from(secretValue(secret, key)).toString("base64"),
  );
  return certData && keyData ? { certData, keyData } : undefined;
}

function accessIn(
  secret: KubeObject,
  certificate: PlatformAccess["certificate"],
  source: string,
): PlatformAccess {
  const lacks = (what: string): never => {
    throw new Failure(`${source} has no ${what}`, {
      advice: [
        {
          say: "The operator needs clientid, sm_url and tokenurl in it, and clientsecret or tls.crt and tls.key.",
        },
      ],
    });
  };
  const read = (key: string): string => secretValue(secret, key) || lacks(key);
  const [clientId, url, tokenUrl] = [read("clientid"), read("sm_url"), read("tokenurl")];
  const clientSecret = secretValue(secret, "clientsecret");
  if (!clientSecret && !certificate) lacks("clientsecret, and no certificate in it or beside it");
  return {
    name: "Service Manager",
    url,
    source,
    secrets: [clientSecret],
    certificate,
    errorOf: (body) => textAt(body, "description") ?? textAt(body, "error"),
    tokenRequest: async () => ({
      url: tokenUrl.trim() + secretValue(secret, "tokenurlsuffix"),
      client: {},
      form: {
        grant_type: "client_credentials",
        client_id: clientId,
        ...(clientSecret && { client_secret: clientSecret }),
      },
    }),
  };
}
