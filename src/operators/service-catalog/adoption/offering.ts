import { type Advice, inNamespace, svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { preferring } from "../../../base/preferring.ts";
import { withoutCredentials, withoutTrailingSlashes } from "../../../base/url.ts";
import { textAt } from "../../../base/values.ts";
import {
  type Catalog,
  type ClassEntry,
  isActive,
  type PlanEntry,
  plansOf,
  scopeOf,
} from "../../../catalog/entries.ts";
import { onlyOne } from "../../../catalog/lookup.ts";
import { type Selection, selectFrom, within } from "../../../catalog/selection.ts";
import { conditionOf, type KubeObject } from "../../../k8s/objects.ts";
import type { LostService } from "../../interface/ledger.ts";
import { type CachedReader, type ReadSession, visible } from "../../interface/reader.ts";
import { readableMessage } from "../../shared/messages.ts";
import { scopeOfEntry } from "../catalog/entries.ts";
import { readCatalog } from "../catalog/read.ts";
import { namesIn } from "../provisioning/naming.ts";
import { offeringRefOf } from "../references.ts";

// Names change and differ between clusters, so a lost service's class and plan are found by their OSB IDs.

export interface FoundClass {
  catalog: Catalog;
  class: ClassEntry;
}

export async function findClassOf(
  { identity, manifest }: LostService,
  session: ReadSession,
  { namespace, brokerName }: { namespace: string | undefined; brokerName?: string },
): Promise<FoundClass> {
  const { service_id: id, class_kube_name: kubeName } = identity.ids;
  // A record written after the broker was deregistered knows only the class's Kubernetes name.
  const isOffering = (entry: ClassEntry): boolean =>
    id === undefined ? entry.kubeName === kubeName : entry.externalId === id;
  const catalog = await readCatalog(session, { namespace, plansOf: (classes) => classes.filter(isOffering) });
  const classes = preferring(
    within(catalog, { broker: brokerName }).classes.filter(isOffering),
    isActive,
    (entry) => entry.broker === identity.broker?.name,
    (entry) => entry.name === identity.className,
    (entry) => scopeOfEntry(entry) === namesIn(manifest).scope,
  );
  if (classes.length > 0) return { catalog, class: onlyOne(classes, identity.className ?? "") };
  if (catalog.gaps.length > 0) {
    throw new Failure("you may not read the catalog, so the service's class cannot be checked", {
      advice: [{ say: "Ask for the right to list classes and plans." }],
    });
  }
  const { name = "NAME", url = "URL" } = identity.broker ?? {};
  const isLocal = namesIn(manifest).scope.class.namespaced;
  const where = isLocal ? inNamespace(namespace) : ["--scope", "cluster"];
  throw new Failure(
    `no broker here offers class ${identity.className ?? id ?? kubeName ?? "(not recorded)"}`,
    {
      details: identity.broker?.name === undefined ? [] : [`The service is at broker ${name}, ${url}`],
      advice: [
        {
          say: "Register the broker, with its credentials, and run this again:",
          run: svcat("register", name, "--url", url, ...where, "--wait"),
        },
      ],
    },
  );
}

/** An instance that never reached its broker has no plan ID on record, only its reference. */
function plansWithItsId({ identity, manifest }: LostService, found: FoundClass): PlanEntry[] {
  const id = identity.ids.plan_id;
  const kubeName = offeringRefOf(manifest)?.plan?.name;
  return plansOf(found.catalog.plans, found.class).filter((plan) =>
    id === undefined ? plan.kubeName === kubeName : plan.externalId === id,
  );
}

/** The service's own plan, or a user-defined copy of it, if either is still on offer. */
export function activePlanOf(lost: LostService, found: FoundClass): PlanEntry | undefined {
  return preferring(
    plansWithItsId(lost, found).filter(isActive),
    (plan) => plan.name === lost.identity.planName,
    (plan) => !plan.userDefined,
  )[0];
}

export function selectionOf({ catalog }: FoundClass, plan: PlanEntry): Selection {
  return selectFrom(catalog, {
    class: plan.class.kubeName,
    plan: plan.kubeName,
    byKubeName: true,
    scope: scopeOf(plan),
  });
}

export function planWithdrawn(lost: LostService, found: FoundClass): Failure {
  const { identity } = lost;
  const path = `${found.class.name}/${identity.planName ?? identity.ids.plan_id}`;
  const [remnant] = plansWithItsId(lost, found);
  const copy: Advice[] =
    remnant && scopeOf(remnant) === "cluster" && isActive(found.class)
      ? [
          {
            say: "An administrator can copy the plan, and the copy takes the service as it is:",
            run: svcat(
              "create",
              "plan",
              `${remnant.name}-kept`,
              "--from",
              `${found.class.name}/${remnant.name}`,
              "--scope",
              "cluster",
            ),
          },
        ]
      : [];
  return new Failure(
    `plan ${path} was withdrawn by broker ${found.class.broker}, and takes no instance back`,
    {
      advice: [
        ...copy,
        {
          say: "With --plan, the broker is asked to move the service to a plan that it still offers:",
          run: svcat("get", "plans", "--class", found.class.name),
        },
      ],
    },
  );
}

/** Refuses a broker that is missing or failing. Undefined when the user may not read it. */
export async function requireWorkingBroker(
  owner: ClassEntry,
  reader: CachedReader,
): Promise<KubeObject | undefined> {
  const { broker: name, namespace } = owner;
  const found = await reader.find({ kind: scopeOfEntry(owner).broker, namespace, name });
  if (found === undefined) {
    throw new Failure(`broker ${name}, which offers class ${owner.name}, is not registered`, {
      advice: [
        {
          say: "Register it again, and then run this again. See what is there:",
          run: svcat("get", "brokers"),
        },
      ],
    });
  }
  const broker = visible(found);
  const ready = broker && conditionOf(broker, "Ready");
  if (ready?.status !== "False") return broker;
  throw new Failure(`broker ${name} is not working`, {
    details: ready.message === undefined ? [] : [readableMessage(ready.message)],
    advice: [
      {
        say: "Fix it first. See what is wrong:",
        run: svcat("doctor", `broker/${name}`, "--scope", scopeOf(owner), ...inNamespace(namespace)),
      },
    ],
  });
}

/** A phrase for how this broker differs from the one that had the service; undefined if it is the same. */
export function brokerMismatch(
  { identity }: LostService,
  owner: ClassEntry,
  broker: KubeObject | undefined,
): string | undefined {
  const registered = textAt(broker, "spec.url");
  const url = registered && withoutCredentials(registered);
  const then = identity.broker ?? {};
  if (url !== undefined && then.url !== undefined) {
    const isSame = withoutTrailingSlashes(url) === withoutTrailingSlashes(then.url);
    return isSame ? undefined : `the service was at ${then.url}, but broker ${owner.broker} is at ${url}`;
  }
  if (then.name === undefined || then.name === owner.broker) return undefined;
  return `the service was at broker ${then.name}, but class ${owner.name} now comes from broker ${owner.broker}`;
}
