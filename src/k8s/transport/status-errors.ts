// The one place that reads the server's words. Kubernetes gives webhooks and failed JSON Patches no reason code.

import { type Advice, inNamespace, kubectl } from "../../base/advice.ts";
import type { Failure } from "../../base/errors.ts";
import { type Json, numberAt, objectsAt, textAt, tryParseJson } from "../../base/values.ts";
import type { Access } from "../cluster.ts";
import { NotInstalled, StatusError, type StatusReason } from "../errors.ts";
import { qualifiedPlural } from "../objects.ts";

/** What a request was for. */
export interface RequestInfo extends Access {
  jsonPatch?: boolean;
}

interface Status {
  status: number;
  /** Undefined when the answer is not a Kubernetes Status, and so may come from something in between. */
  answer: Json | undefined;
  message: string;
}

const webhookDown = /^Internal error occurred: failed calling (?:admission )?webhook "([^"]+)"(?:: )?(.*)/s;
const webhookDenial = /^admission webhook "([^"]+)" denied the request(?:: )?(.*)/s;
const policyDenial = /ValidatingAdmissionPolicy '([^']+)'.*? denied request(?:: )?(.*)/s;
/** A patch that does not decode comes back as the whole object, with a Secret's values. */
const echoedObject = /^ *"" is invalid: patch: Invalid value: "(?:[^"\\]+|\\.)*"?/;
/** What the aggregation layer says when the server that it hands a group to is down. */
const unavailableApi = /^(service unavailable$|error trying to reach service|the server is currently unable)/;
const longestMessage = 2000;

export function statusError(status: number, body: string, info: RequestInfo | undefined): Failure {
  const content = tryParseJson(body);
  const answer = textAt(content, "kind") === "Status" ? content : undefined;
  const plain = body.trimStart().startsWith("<") ? "" : body.trim();
  const message = (textAt(content, "message") ?? plain)
    .replace(echoedObject, "the patched object is invalid")
    .slice(0, longestMessage);
  const parsed = { status, answer, message };
  if (info && isUnserved(parsed, info)) {
    return new NotInstalled(info.kind, {
      advice: [{ say: "Check that this is the cluster you meant:", run: kubectl("config", "get-contexts") }],
    });
  }
  return admissionRefusal(parsed) ?? explain(classify(parsed, info), parsed, info);
}

/** The Status inside a watch's ERROR event. */
export function watchError(status: Json | undefined, info: RequestInfo): Failure {
  return statusError(numberAt(status, "code") ?? 500, JSON.stringify(status ?? {}), info);
}

/** A 404 for a missing object names the object. One for a path that nobody serves names nothing. */
function isUnserved({ status, answer, message }: Status, { kind }: RequestInfo): boolean {
  if (status !== 404 || kind.group === "") return false;
  return answer
    ? message === "the server could not find the requested resource"
    : message === "404 page not found";
}

function admissionRefusal({ status, message }: Status): StatusError | undefined {
  const [, down, why = ""] = webhookDown.exec(message) ?? [];
  if (down) {
    const say = "Restore the webhook's pod, or remove its configuration if it is gone for good:";
    const run = kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations");
    const line = `the admission webhook ${down} cannot be reached, so the change was refused`;
    const explanation = { details: [why], advice: [{ say, run }] };
    return new StatusError(line, { status, reason: "webhook-down", webhook: down }, explanation);
  }
  const [, webhook, said] = webhookDenial.exec(message) ?? [];
  const [, policy, rule] = policyDenial.exec(message) ?? [];
  if (!webhook && !policy) return undefined;
  const judge = webhook ? `webhook ${webhook}` : `policy ${policy}`;
  const line = `the admission ${judge} denied the request: ${(said ?? rule)?.trim() || "no reason given"}`;
  return new StatusError(line, { status, reason: "denied", webhook: webhook ?? policy });
}

function classify({ status, answer }: Status, info: RequestInfo | undefined): StatusReason {
  const causes = objectsAt(answer, "details.causes").map((cause) => cause.reason);
  if (causes.includes("ResourceVersionTooLarge")) return "expired";
  if (status === 400 && answer) return "invalid";
  if (status === 403) return causes.includes("NamespaceTerminating") ? "namespace-terminating" : "forbidden";
  if (status === 409) return textAt(answer, "reason") === "AlreadyExists" ? "already-exists" : "conflict";
  const kind = textAt(answer, "details.kind");
  // Only the API server's own word proves that an object is gone.
  if (status === 404 && textAt(answer, "details.name"))
    return info?.verb === "create" && kind === "namespaces" ? "namespace-missing" : "not-found";
  // Validation names the object and its faults. A patch that does not apply names nothing.
  if (status === 422) return info?.jsonPatch && causes.length === 0 && !kind ? "conflict" : "invalid";
  return byStatus[status] ?? (status >= 500 ? "server-error" : "other");
}

const byStatus: Record<number, StatusReason> = { 401: "unauthorized", 410: "expired", 429: "throttled" };

function explain(
  reason: StatusReason,
  { status, answer, message }: Status,
  info: RequestInfo | undefined,
): StatusError {
  const said = message || `HTTP ${status}`;
  const error = (line: string, ...advice: Advice[]): StatusError =>
    new StatusError(line, { status, reason }, { advice });
  const namespace = info?.namespace;
  switch (reason) {
    case "unauthorized":
      return error("the API server did not accept your credentials; they may have expired", {
        say: "Sign in to the cluster again, or get a fresh kubeconfig.",
      });
    case "forbidden":
      return error(said, {
        say: "Ask the cluster's administrator for that right. To see the rights you have:",
        run: kubectl("auth", "can-i", "--list", ...inNamespace(namespace)),
      });
    case "namespace-terminating":
      return error(`the namespace ${namespace} is being deleted, so nothing can be created in it`, {
        say: "Choose another namespace with -n.",
      });
    case "namespace-missing":
      return error(`the namespace ${namespace} does not exist`, {
        say: "Choose another with -n, or create it:",
        run: kubectl("create", "namespace", namespace ?? ""),
      });
    case "conflict":
      return error(
        info?.name ? `${qualifiedPlural(info.kind)} "${info.name}" changed since it was read` : said,
        { say: "Run the command again." },
      );
    case "throttled":
      return error("the API server is overloaded, and kept turning the request away", {
        say: "Try again shortly.",
      });
    case "server-error":
      if (status === 503 && info?.kind.group && unavailableApi.test(message)) {
        const name = `${info.kind.version}.${info.kind.group}`;
        return error(`the APIService ${name} is unavailable: the server behind it does not answer`, {
          say: "See which Service it points at, and why that fails:",
          run: kubectl("describe", "apiservice", name),
        });
      }
      return error(`the API server failed with HTTP ${status}${message && `: ${message}`}`, {
        say: "Try again. If it goes on, check the server's health:",
        run: kubectl("get", "--raw", "/readyz?verbose"),
      });
    case "other":
      return error(
        `the server answered HTTP ${status}${message && `: ${message}`}`,
        ...(answer ? [] : [{ say: "Check that the kubeconfig points at a Kubernetes API server." }]),
      );
    default:
      return error(said);
  }
}
