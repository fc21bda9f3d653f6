import { type Advice, kubectl } from "../../base/advice.ts";
import { formatDuration } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { ConnectionError } from "../errors.ts";

const checkCluster: Advice = {
  say: "Check your network or VPN, and that the cluster is up:",
  run: kubectl("cluster-info"),
};

/** A limit of time ran out. Asking again would only multiply the wait. */
export class RequestTimeout extends ConnectionError {
  readonly problem: string;
  readonly limit: number;

  constructor(server: string, limit: number, sent: boolean) {
    const problem = sent ? `${server} did not answer` : `could not connect to ${server}`;
    super(`${problem} within ${formatDuration(limit)}`, sent, {
      advice: [checkCluster, { say: "If it is only slow, allow more time with --request-timeout." }],
    });
    [this.problem, this.limit] = [problem, limit];
  }
}

/** A response ended early, or is not what a Kubernetes API server sends. */
export class MalformedResponse extends ConnectionError {
  constructor() {
    super("the server's answer was cut short, or is not Kubernetes JSON", true, {
      advice: [{ say: "Check that the kubeconfig points at the API server, with no login page in between." }],
    });
  }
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

export function networkError(server: string, cause: unknown, sent: boolean): ConnectionError {
  const code = String((cause as NodeJS.ErrnoException).code ?? "");
  const reason = messageOf(cause);
  const error = (message: string, say?: string): ConnectionError =>
    new ConnectionError(message, sent, { advice: [say ? { say } : checkCluster], cause });
  const certificate = `the certificate of ${server}`;
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    const say = "Use an address that it lists, or give that name with --tls-server-name.";
    return error(`${certificate} is for another name: ${reason.replace(/^.*?altnames: /, "")}`, say);
  }
  if (code === "CERT_HAS_EXPIRED" || code === "CERT_NOT_YET_VALID") {
    const say = "Check this machine's clock, then ask the cluster's administrator to renew it.";
    return error(`${certificate} ${code === "CERT_HAS_EXPIRED" ? "has expired" : "is not valid yet"}`, say);
  }
  if (code === "EPROTO" || code.startsWith("ERR_SSL_")) {
    const say = "Check the server's port, that it speaks https, and your client certificate.";
    const why = /SSL routines:[^:]*:([^:]+)/.exec(reason)?.[1] ?? reason;
    return error(`the TLS handshake with ${server} failed: ${why}`, say);
  }
  if (/CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$/.test(code)) {
    const say = "Get a fresh kubeconfig, or name the cluster's authority with --certificate-authority.";
    return error(`${certificate} is not trusted: ${reason}`, say);
  }
  const failed = `${sent ? "lost the connection to" : "could not connect to"} ${server}`;
  // client-node's proxy agent gives the status in its message alone.
  const proxyStatus = /^Bad response: (\d+)$/.exec(reason)?.[1];
  if (proxyStatus === undefined) return error(`${failed}: ${reasons[code] ?? reason}`);
  const say =
    "Check the proxy's address and password in proxy-url or HTTPS_PROXY, or add the server to NO_PROXY.";
  return error(`${failed}: the proxy answered HTTP ${proxyStatus}`, say);
}
