import { type Advice, kubectl } from "../base/advice.ts";
import { formatDuration } from "../base/duration.ts";
import { messageOf } from "../base/errors.ts";
import { ConnectionError } from "./errors.ts";

const checkCluster: Advice = {
  say: "Check your network or VPN, and that the cluster is up:",
  run: kubectl("cluster-info"),
};

/** A limit of time ran out. Asking again would only multiply the wait. */
export class Silence extends ConnectionError {
  constructor(server: string, limit: number, sent: boolean) {
    const problem = sent ? `${server} did not answer` : `could not connect to ${server}`;
    super(`${problem} within ${formatDuration(limit)}`, sent, {
      advice: [checkCluster, { say: "If it is only slow, allow more time with --request-timeout." }],
    });
  }
}

/** A reply ended early, or is not what a Kubernetes API server sends. */
export class Garbled extends ConnectionError {
  constructor() {
    super("the server's answer was cut short, or is not Kubernetes JSON", true, {
      advice: [{ say: "Check that the kubeconfig points at the API server, with no login page in between." }],
    });
  }
}

export function proxyRefusal(server: string, status: number): ConnectionError {
  return new ConnectionError(`could not connect to ${server}: the proxy answered HTTP ${status}`, false, {
    advice: [
      {
        say: "Check the proxy's address and password in proxy-url or HTTPS_PROXY, or add the server to NO_PROXY.",
      },
    ],
  });
}

const reasons: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection was reset",
  EPIPE: "the connection was closed",
  ENOTFOUND: "its name does not resolve",
  EAI_AGAIN: "its name does not resolve",
  EHOSTUNREACH: "there is no route to it",
  ENETUNREACH: "there is no route to it",
  ETIMEDOUT: "the connection timed out",
};

export function networkFailure(server: string, cause: unknown, sent: boolean): ConnectionError {
  const code = String((cause as NodeJS.ErrnoException).code ?? "");
  const [message, advice] = tlsProblem(server, code, messageOf(cause)) ?? [
    `${sent ? "lost the connection to" : "could not connect to"} ${server}: ${reasons[code] ?? messageOf(cause)}`,
    checkCluster,
  ];
  return new ConnectionError(message, sent, { advice: [advice], cause });
}

function tlsProblem(server: string, code: string, reason: string): [string, Advice] | undefined {
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return [
      `the certificate of ${server} is for another name: ${reason.replace(/^.*?altnames: /, "")}`,
      { say: "Use an address that it lists, or give that name with --tls-server-name." },
    ];
  }
  if (code === "CERT_HAS_EXPIRED" || code === "CERT_NOT_YET_VALID") {
    return [
      `the certificate of ${server} ${code === "CERT_HAS_EXPIRED" ? "has expired" : "is not valid yet"}`,
      { say: "Check this machine's clock, then ask the cluster's administrator to renew it." },
    ];
  }
  if (code === "EPROTO" || code.startsWith("ERR_SSL_")) {
    return [
      `the TLS handshake with ${server} failed: ${/SSL routines:[^:]*:([^:]+)/.exec(reason)?.[1] ?? reason}`,
      { say: "Check the server's port, that it speaks https, and your client certificate." },
    ];
  }
  if (/CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$/.test(code)) {
    return [
      `the certificate of ${server} is not trusted: ${reason}`,
      { say: "Get a fresh kubeconfig, or name the cluster's authority with --certificate-authority." },
    ];
  }
  return undefined;
}
