// Where applications reach the broker.

import { Failure, UsageError } from "../../../base/errors.ts";
import { textAt } from "../../../base/values.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { secretValue } from "../../shared/secret-value.ts";
import { brokerLabel, brokerOf } from "../broker.ts";
import { clusterKind } from "../kinds.ts";

function formatAddress(isSecure: boolean, host: string, port = ""): string {
  return `${isSecure ? "amqps" : "amqp"}://${host}:${port || (isSecure ? 5671 : 5672)}`;
}

/** The error does not quote it, as it may hold a password. */
export function parseAddress(given: string): string {
  const url = URL.parse(given);
  const isBare = url && !url.username && !url.password && !url.search && url.pathname.length <= 1;
  if (isBare && /^amqps?:$/.test(url.protocol) && url.hostname)
    return formatAddress(url.protocol === "amqps:", url.hostname, url.port);
  throw new UsageError(
    "--amqp-url takes amqp://HOST[:PORT] or amqps://HOST[:PORT], with no login and no vhost",
  );
}

/** A RabbitmqCluster's Service, or the host of a connection Secret's management API, on AMQP's usual port. */
export async function addressOf(instance: KubeObject, { cluster, reporter }: ReadSession): Promise<string> {
  const ref = brokerOf(instance);
  const broker = await unlessForbidden(cluster.get(ref), undefined);
  const say = "Give the address with --amqp-url.";
  if (ref.kind === clusterKind) {
    const service = textAt(broker, "status.defaultUser.serviceReference.name") ?? ref.name;
    const address = formatAddress(
      textAt(broker, "spec.tls.secretName") !== undefined,
      `${service}.${ref.namespace}.svc`,
    );
    if (broker === undefined)
      reporter.warn(`you may not read the ${brokerLabel(ref)}, so it is taken to listen at ${address}`);
    return address;
  }
  const uri = secretValue(broker, "uri").trim();
  const url = URL.parse(uri.includes("://") ? uri : `http://${uri}`);
  if (url?.hostname) return formatAddress(url.protocol === "https:", url.hostname);
  throw new Failure(`the broker's host cannot be read from the ${brokerLabel(ref)}`, { advice: [{ say }] });
}
