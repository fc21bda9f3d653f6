// Whether RabbitMQ still has an orphan. Its management API says, where the cluster stores an address for that.

import { Failure, messageOf } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { withoutTrailingSlashes } from "../../base/url.ts";
import { isObject, textAt } from "../../base/values.ts";
import { annotationOf, coreKinds, type KubeObject, manifestOf, refOf } from "../../k8s/objects.ts";
import type { Existence, LostService, OrphanQuery, Probe } from "../interface/ledger.ts";
import type { ReadSession } from "../interface/reader.ts";
import { done } from "../interface/steps.ts";
import { parseAddress } from "../shared/platform/client.ts";
import { type Answer, openExchange } from "../shared/platform/exchange.ts";
import { lookUpTimeout } from "../shared/platform/orphans.ts";
import { secretValue } from "../shared/secret-value.ts";
import { brokerLabel, brokerOf, brokerTrouble } from "./broker.ts";
import { managementPathOf } from "./identity.ts";
import { clusterKind, routeKind } from "./kinds.ts";
import { placeFor } from "./place.ts";
import { canProbe, isStep, probing } from "./probe.ts";

const connectionUri = "rabbitmq.com/operator-connection-uri";

export async function findService(query: OrphanQuery, session: ReadSession): Promise<Existence> {
  const { lost } = query;
  const trouble = await brokerTrouble(lost.manifest, session.cachedReader());
  if (trouble) return { state: "unknown", why: trouble.summary };
  const outcome = await attempt(() => askManagement(lost, session));
  if ("value" in outcome) return { state: outcome.value ? "exists" : "gone" };
  const probe = canProbe({ kind: lost.ref.kind, object: lost.manifest })
    ? await probeFor(query, session)
    : undefined;
  return { state: "unknown", why: messageOf(outcome.error), probe };
}

async function askManagement(
  { ref, identity, manifest }: LostService,
  { cluster }: ReadSession,
): Promise<boolean> {
  const { kind } = ref;
  const path = kind.kind === "TopicPermission" ? undefined : managementPathOf(kind.kind, identity.ids);
  if (path === undefined) throw new Failure(`RabbitMQ's management API has no address for one ${kind.noun}`);
  const broker = brokerOf(manifest);
  const found = await cluster.get(broker);
  const isCluster = broker.kind === clusterKind;
  const address = found && (isCluster ? annotationOf(found, connectionUri) : secretValue(found, "uri"));
  if (!address)
    throw new Failure(`the management API of the ${brokerLabel(broker)} has no address outside the cluster`);
  const name = textAt(found, "status.binding.name") ?? "";
  const login: KubeObject | undefined = isCluster
    ? await cluster.get({ ...broker, kind: coreKinds.secret, name })
    : found;
  if (login === undefined) throw new Failure(`the ${brokerLabel(broker)} keeps no login in a Secret`);

  const base = parseAddress(
    address.includes("://") ? address : `http://${address}`,
    `the address in the ${brokerLabel(broker)}`,
  );
  const credential = { username: secretValue(login, "username"), password: secretValue(login, "password") };
  const network = { ...cluster.network, timeout: lookUpTimeout };
  const exchange = await openExchange("RabbitMQ management API", base, credential, network);
  const url = new URL(`${base.origin}${withoutTrailingSlashes(base.pathname)}/api/${path}`);
  return isFound(
    await exchange({ method: "GET", url }),
    kind === routeKind ? (identity.ids.routing_key ?? "") : undefined,
  );
}

/** Routes come as a list, in which the routing key tells. */
function isFound({ status, body }: Answer, routingKey: string | undefined): boolean {
  if (status === 404 && textAt(body, "error") === "Object Not Found") return false;
  if (status === 200 && Array.isArray(body) && routingKey !== undefined)
    return body.some((route) => isObject(route) && route.routing_key === routingKey);
  if (status === 200 && isObject(body)) return true;
  throw new Failure(`RabbitMQ's management API gave no usable answer (HTTP ${status})`);
}

async function probeFor(query: OrphanQuery, session: ReadSession): Promise<Probe> {
  const { lost } = query;
  const { kind, name } = lost.ref;
  const { namespace, spec } = await placeFor(query, session.cachedReader());
  const object = manifestOf(kind, { name, namespace }, spec);
  const next = await probing({ kind, object }, lost, session);
  let answer: Existence = { state: "unknown", why: "the operator was not asked" };
  return {
    ref: refOf(kind, object),
    async procedure(_, reader) {
      const outcome = await next(reader);
      if (isStep(outcome)) return outcome;
      answer = typeof outcome === "string" ? { state: outcome } : { state: "unknown", why: outcome.unknown };
      return done;
    },
    answer: () => answer,
  };
}
