import type { Json } from "../../http.ts";
import { SmError } from "../../service-manager/errors.ts";

export const CLUSTER_ID = "sandbox-cluster";
/** Both its release namespace and its management namespace. */
export const OPERATOR_NAMESPACE = "sap-btp-operator";
export const ACCESS_SECRET = "sap-btp-service-operator";

/** An error that the operator reports in a condition. */
export class OperationError extends Error {}

export interface Reply {
  body: Json;
  /** Of an asynchronous operation. */
  location?: string;
}

export const hasSmStatus = (error: unknown, status: number): boolean =>
  error instanceof SmError && error.status === status;

export const pathOf = ({ kind }: Json): string =>
  `/v1/service_${kind.slice("Service".length).toLowerCase()}s`;

/** The labels by which the operator marks what it made for an object. */
export function labelsOf({ metadata }: Json): Json {
  return { _namespace: [metadata.namespace], _k8sname: [metadata.name], _clusterid: [CLUSTER_ID] };
}

/** The stand-in's calls to Service Manager, with the content of one access Secret. */
export class SmClient {
  private token?: string;

  constructor(private readonly access: Json) {}

  async call(method: string, path: string, body?: Json): Promise<Reply> {
    this.token ??= await this.logIn();
    const headers = { authorization: `Bearer ${this.token}` };
    const response = await fetch(this.access.sm_url + path, { method, headers, body: JSON.stringify(body) });
    const content = (await response.json()) as Json;
    if (!response.ok) throw new SmError(response.status, content.error, content.description);
    return { body: content, location: response.headers.get("location") ?? undefined };
  }

  /** Undefined after a 404, which another subaccount's ID gets too. */
  async unlessMissing(method: string, path: string): Promise<Reply | undefined> {
    return this.call(method, path).catch((error) => {
      if (!hasSmStatus(error, 404)) throw error;
      return undefined;
    });
  }

  async list(path: string, fieldQuery: string, labelQuery?: string): Promise<Json[]> {
    const items: Json[] = [];
    const query = new URLSearchParams({
      fieldQuery,
      attach_last_operations: "true",
      ...(labelQuery && { labelQuery }),
    });
    for (;;) {
      const { body } = await this.call("GET", `${path}?${query}`);
      items.push(...body.items);
      if (!body.token) return items;
      query.set("token", body.token);
    }
  }

  /** What was made for an object of these names, whatever its plan or instance. */
  namesakesOf(object: Json): Promise<Json[]> {
    const { name, namespace } = object.metadata;
    const place = `context/clusterid eq '${CLUSTER_ID}' and context/namespace eq '${namespace}'`;
    return this.list(
      pathOf(object),
      `name eq '${object.spec.externalName}' and ${place}`,
      `_k8sname eq '${name}'`,
    );
  }

  async planIdOf(spec: Json): Promise<string> {
    const { serviceOfferingName: offering, servicePlanName: name, servicePlanID: id, dataCenter = "" } = spec;
    const offerings = await this.list(
      "/v1/service_offerings",
      `catalog_name eq '${offering}' and data_center eq '${dataCenter}'`,
    );
    if (offerings.length === 0)
      throw new OperationError(
        `couldn't find the service offering '${offering}' on dataCenter '${dataCenter}'`,
      );
    const ids = offerings.map((each) => `'${each.id}'`);
    const plans = await this.list(
      "/v1/service_plans",
      `catalog_name eq '${name}' and service_offering_id in (${ids})`,
    );
    if (plans.length === 0)
      throw new OperationError(`couldn't find the service plan '${name}' for '${offering}'`);
    const [plan, twin] = plans.filter((each) => !id || each.id === id);
    if (!plan) throw new OperationError(`the provided plan ID '${id}' doesn't match the names`);
    if (twin) throw new OperationError("ambiguity error: several plans match. Please provide servicePlanID");
    return plan.id;
  }

  async tagsOf(planId: string): Promise<string[] | undefined> {
    const [plan] = await this.list("/v1/service_plans", `id eq '${planId}'`);
    const [offering] = await this.list("/v1/service_offerings", `id eq '${plan?.service_offering_id}'`);
    return offering?.tags.length > 0 ? offering?.tags : undefined;
  }

  private async logIn(): Promise<string> {
    const { tokenurl, tokenurlsuffix, clientid, clientsecret } = this.access;
    const form = { grant_type: "client_credentials", client_id: clientid, client_secret: clientsecret };
    const response = await fetch(tokenurl + tokenurlsuffix, {
      method: "POST",
      body: new URLSearchParams(form),
    });
    const content = (await response.json()) as Json;
    if (!response.ok) throw new OperationError(`oauth2: "${content.error}"`);
    return content.access_token;
  }
}
