import { type Json, type Request, send } from "../http.ts";
import { type Context, Retry } from "./context.ts";
import { saveStatus, setCondition } from "./status.ts";

export interface Outcome {
  /** 0 when no answer came. */
  status: number;
  body: Json;
  timedOut: boolean;
  /** In the words of Service Catalog's OSB client; absent on success. */
  error?: string;
}

export type CallBroker = (method: string, path: string, body?: Json) => Promise<Outcome>;

/** After these a broker may have made the thing all the same, so the controller tells it to delete it. */
export function isAmbiguous({ status, timedOut }: Outcome): boolean {
  return timedOut || status >= 500 || (status > 200 && status < 300);
}

export function decodeSecret(secret: Json): Record<string, string> {
  const entries = Object.entries<string>(secret.data ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
}

export async function connect(context: Context, broker: Json): Promise<CallBroker> {
  const { url, caBundle, insecureSkipTLSVerify } = broker.spec;
  const request: Request = {
    headers: { "x-broker-api-version": "2.14", ...(await authorization(context, broker)) },
    ca: caBundle && Buffer.from(caBundle, "base64"),
    rejectUnauthorized: !insecureSkipTLSVerify,
    agent: false,
  };
  return async (method, path, body) => {
    const address = `${url.replace(/\/+$/, "")}/v2/${path}`;
    const call = new AbortController();
    const timer = setTimeout(() => call.abort("timeout"), context.pace.brokerTimeout).unref();
    context.callsOut.add(call);
    try {
      const answer = await send(address, { ...request, method, body, signal: call.signal });
      return { ...answer, timedOut: false, error: refusal(method, answer.status, answer.body) };
    } catch (cause) {
      if (call.signal.reason === "reset") throw new Retry();
      const timedOut = call.signal.aborted;
      const verb = method[0] + method.slice(1).toLowerCase();
      const why = timedOut ? "context deadline exceeded" : inGoWords(cause as Json);
      return { status: 0, body: {}, timedOut, error: `${verb} "${address}": ${why}` };
    } finally {
      clearTimeout(timer);
      context.callsOut.delete(call);
    }
  };
}

function refusal(
  method: string,
  status: number,
  { error = "<nil>", description = "<nil>" }: Json,
): string | undefined {
  if (status === 200 || status === 202 || status === { PUT: 201, DELETE: 410 }[method]) return undefined;
  return `Status: ${status}; ErrorMessage: ${error}; Description: ${description}; ResponseError: <nil>`;
}

function inGoWords({ code, address, port, message }: Json): string {
  return code === "ECONNREFUSED" ? `dial tcp ${address}:${port}: connect: connection refused` : message;
}

/** A missing Secret shows on the broker alone, whichever object needed it. */
async function authorization(context: Context, broker: Json): Promise<Json> {
  const { basic, bearer } = broker.spec.authInfo ?? {};
  if (!basic && !bearer) return {};
  const { name, namespace = broker.metadata.namespace } = (basic ?? bearer).secretRef;
  const secret = await context.api.get("secret", name, { namespace });
  const data = decodeSecret(secret ?? {});
  const missing = (basic ? ["username", "password"] : ["token"]).find((key) => data[key] === undefined);
  if (!missing) {
    const login = Buffer.from(`${data.username}:${data.password}`).toString("base64");
    return { authorization: basic ? `Basic ${login}` : `Bearer ${data.token}` };
  }
  const cause = secret ? `auth secret didn't contain ${missing}` : `secret "${name}" not found`;
  return failBroker(
    context,
    structuredClone(broker),
    "Fetching",
    `Error getting broker auth credentials: ${cause}`,
  );
}

export async function failBroker(
  context: Context,
  broker: Json,
  step: "Fetching" | "Syncing",
  cause: string,
): Promise<never> {
  const summary =
    step === "Fetching" ? "Error fetching catalog." : `Error syncing catalog from ${broker.kind}.`;
  setCondition(broker, "Ready", "False", `Error${step}Catalog`, summary + cause);
  await saveStatus(context, broker);
  throw new Retry();
}
