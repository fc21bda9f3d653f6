import { CloudFoundry } from "../../sandbox/operators/cf/cloud-foundry.ts";
import { RabbitmqBroker } from "../../sandbox/operators/rabbitmq/broker.ts";
import { ADMIN } from "../../sandbox/operators/rabbitmq/management.ts";
import { ServiceManager } from "../../sandbox/service-manager/service-manager.ts";
import { isLogin, type Request } from "./faults.ts";
import type { Provider } from "./invariants.ts";

/** Where the CLI calls a platform, the operator's credentials for it, and where each may be sent. */
export function accessTo(platform: unknown): Pick<Provider, "servers" | "credentials"> {
  const withTokens = (url: string, loginUrl: string, password: string, tokens: string[]) => [
    { value: password, mayGoTo: (request: Request) => request.origin === loginUrl && isLogin(request) },
    ...tokens.map((value) => ({ value, mayGoTo: ({ origin }: Request) => origin === url })),
  ];
  if (platform instanceof CloudFoundry) {
    const { url, uaa, servers } = platform;
    return { servers, credentials: () => withTokens(url, uaa.url, uaa.password, uaa.issued) };
  }
  if (platform instanceof ServiceManager) {
    const { url, server, issued } = platform;
    const { clientsecret } = platform.accessTo("main");
    return { servers: [server], credentials: () => withTokens(url, url, clientsecret, issued) };
  }
  return platform instanceof RabbitmqBroker ? { credentials: () => [{ value: ADMIN.password }] } : {};
}
