import type { Api } from "../../api/client.ts";
import type { Json } from "../../http.ts";
import { BTP } from "../crds.ts";
import { type Again, OperatorStandIn } from "../stand-in.ts";
import { BindingPass } from "./binding.ts";
import { ACCESS_SECRET, OPERATOR_NAMESPACE, OperationError, SmClient } from "./client.ts";
import { InstancePass } from "./instance.ts";
import { isReportable, type Runtime, SECRET } from "./pass.ts";
import { mutate, validate } from "./webhooks.ts";

const BACK_OFF = 300;

const nameOf = ({ kind, metadata }: Json): string => `${kind}/${metadata.namespace}/${metadata.name}`;

/** The SAP BTP service operator. */
export class BtpStandIn extends OperatorStandIn {
  protected override mutate = mutate;
  protected override validate = validate;
  private readonly restsUntil = new Map<string, number>();
  private readonly clients = new Map<string, SmClient>();
  private readonly runtime: Runtime = {
    api: this.api,
    cached: (...key) => this.cached(...key),
    allCached: (kind) => this.allCached(kind),
    save: (...write) => this.save(...write),
    setFinalizer: (...change) => this.setFinalizer(...change),
    clientFor: (instance) => this.clientFor(instance),
    backOff: (object) => this.restsUntil.set(nameOf(object), Date.now() + BACK_OFF),
  };

  constructor(api: Api) {
    super(api, [SECRET, ...Object.values(BTP)]);
  }

  protected async pass(object: Json): Promise<Again> {
    if (object.kind === SECRET.kind) return false;
    if (Date.now() < (this.restsUntil.get(nameOf(object)) ?? 0)) return true;
    const Pass = object.kind === BTP.instance.kind ? InstancePass : BindingPass;
    // When it cannot check that a service exists, it tries again and says nothing.
    return new Pass(this.runtime, object).run().catch((error) => {
      if (!isReportable(error)) throw error;
      return true;
    });
  }

  /** Not from the cache: a test could not tell when that has the Secret, and another subaccount would be used. */
  private async clientFor({ metadata: { namespace }, spec }: Json): Promise<SmClient> {
    const own = spec.btpAccessCredentialsSecret;
    const managed = (name: string): Promise<Json | undefined> =>
      this.api.get(SECRET, name, { namespace: OPERATOR_NAMESPACE });
    const secret = own
      ? await managed(own)
      : ((await this.api.get(SECRET, ACCESS_SECRET, { namespace })) ??
        (await managed(`${namespace}-${ACCESS_SECRET}`)) ??
        (await managed(ACCESS_SECRET)));
    if (!secret) throw new OperationError(`Secret "${own ?? ACCESS_SECRET}" not found`);
    const access = Object.entries<string>(secret.data ?? {}).map(([key, value]) => [key, atob(value)]);
    const client = this.clients.get(String(access)) ?? new SmClient(Object.fromEntries(access));
    this.clients.set(String(access), client);
    return client;
  }
}
