// The one place that reads the server's words. Kubernetes gives webhooks and failed JSON Patches no reason code.

import { type Advice, inNamespace, kubectl } from "../base/advice.ts";
import type { Failure } from "../base/errors.ts";
import { type Json, numberAt, objectsAt, textAt, tryParseJson } from "../base/values.ts";
import type { Access } from "./cluster.ts";
import { ApiError, NotInstalled, type Refusal } from "./errors.ts";
import { qualifiedPlural } from "./objects.ts";

/** What a request was for. */
export interface Purpose extends Access {
  jsonPatch?: boolean;
}

interface Heard {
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
const longestMessage = 2000;

export function refusalOf(status: number, body: string, purpose: Purpose | undefined): Failure {
  const content = tryParseJson(body);
  const answer = textAt(content, "kind") === "Status" ? content : undefined;
  const plain = body.trimStart().startsWith("<") ? "" : body.trim();
  const message = (textAt(content, "message") ?? plain)
    .replace(echoedObject, "the patched object is invalid")
    .slice(0, longestMessage);
  const heard = { status, answer, message };
  if (purpose && isUnserved(heard, purpose)) {
    return new NotInstalled(purpose.kind, {
      advice: [{ say: "Check that this is the cluster you meant:", run: kubectl("config", "get-contexts") }],
    });
  }
  return admissionRefusal(heard) ?? explain(classify(heard, purpose), heard, purpose);
}

/** The Status inside a watch's ERROR event. */
export function refusalInStream(status: Json | undefined, purpose: Purpose): Failure {
  return refusalOf(numberAt(status, "code") ?? 500, JSON.stringify(status ?? {}), purpose);
}

/** A 404 for a missing object names the object. One for a path that nobody serves names nothing. */
function isUnserved({ status, answer, message }: Heard, { kind }: Purpose): boolean {
  if (status !== 404 || kind.group === "") return false;
  return answer
    ? message === "the server could not find the requested resource"
    : message === "404 page not found";
}

function admissionRefusal({ status, message }: Heard): ApiError | undefined {
  const [, down, why = ""] = webhookDown.exec(message) ?? [];
  if (down) {
    return new ApiError(
      `the admission webhook ${down} cannot be reached, so the change was refused`,
      { status, refusal: "webhook-down", webhook: down },
      {
        details: [why],
        advice: [
          {
            say: "Restore the webhook's pod, or remove its configuration if it is gone for good:",
            run: kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations"),
          },
        ],
      },
    );
  }
  const [, webhook, reason] = webhookDenial.exec(message) ?? [];
  const [, policy, rule] = policyDenial.exec(message) ?? [];
  if (!webhook && !policy) return undefined;
  const judge = webhook ? `webhook ${webhook}` : `policy ${policy}`;
  return new ApiError(
    `the admission ${judge} denied the request: ${(reason ?? rule)?.trim() || "no reason given"}`,
    {
      status,
      refusal: "denied",
      webhook: webhook ?? policy,
    },
  );
}

function classify({ status, answer }: Heard, purpose: Purpose | undefined): Refusal {
  const causes = objectsAt(answer, "details.causes").map((cause) => cause.reason);
  if (causes.includes("ResourceVersionTooLarge")) return "expired";
  switch (status) {
    case 400:
      return answer ? "invalid" : "other";
    case 401:
      return "unauthorized";
    case 403:
      return causes.includes("NamespaceTerminating") ? "namespace-terminating" : "forbidden";
    case 404:
      // Only the API server's own word proves that an object is gone.
      if (textAt(answer, "details.name") === undefined) return "other";
      return purpose?.verb === "create" && textAt(answer, "details.kind") === "namespaces"
        ? "namespace-missing"
        : "not-found";
    case 409:
      return textAt(answer, "reason") === "AlreadyExists" ? "already-exists" : "conflict";
    case 410:
      return "expired";
    case 422:
      // Validation names the object and its faults. A patch that does not apply names nothing.
      return purpose?.jsonPatch && causes.length === 0 && !textAt(answer, "details.kind")
        ? "conflict"
        : "invalid";
    case 429:
      return "throttled";
    default:
      return status >= 500 ? "server-error" : "other";
  }
}

function explain(
  refusal: Refusal,
  { status, answer, message }: Heard,
  purpose: Purpose | undefined,
): ApiError {
  const said = message || `HTTP ${status}`;
  const error = (line: string, ...advice: Advice[]): ApiError =>
    new ApiError(line, { status, refusal }, { advice });
  const namespace = purpose?.namespace;
  switch (refusal) {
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
        purpose?.name ? `${qualifiedPlural(purpose.kind)} "${purpose.name}" changed since it was read` : said,
        { say: "Run the command again." },
      );
    case "throttled":
      return error("the API server is overloaded, and kept turning the request away", {
        say: "Try again shortly.",
      });
    case "server-error":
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
