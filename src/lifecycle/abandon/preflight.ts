import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { isRefusal } from "../../k8s/errors.ts";
import {
  type Address,
  addressOf,
  coreKinds,
  isTerminating,
  type Kind,
  namespaceOf,
  qualifiedPlural,
} from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import type { Survey } from "../../operators/survey.ts";
import { pinned, runSteps } from "../run-steps.ts";
import { explainWebhook } from "../webhook.ts";
import { abandoning } from "./release.ts";

/** One object may be denied for a reason of its own. So many in a row mean that all would be. */
const rehearsals = 3;

/** Finds out before the first write whether the writes will be let through, so that none is left half done. */
export async function preflight(
  session: Session,
  resources: Resource[],
  { survey, keepSecrets }: { survey: Survey; keepSecrets: boolean },
): Promise<void> {
  const kinds = [...groupBy(resources, ({ kind }) => kind)];
  const addresses = (group: Resource[]): Address[] =>
    group.map(({ kind, object }) => addressOf(kind, object));
  const secrets = keepSecrets ? resources.flatMap(secretOf) : [];
  const missing = await Promise.all([
    ...kinds.flatMap(([kind, group]) => [
      missingRights(session, "patch", kind, addresses(group)),
      missingRights(session, "delete", kind, addresses(group.filter(({ object }) => !isTerminating(object)))),
    ]),
    ...["get", "patch"].map((verb) => missingRights(session, verb, coreKinds.secret, secrets)),
  ]);
  if (missing.flat().length > 0) {
    throw new Failure(
      "abandoning is for administrators, and you lack rights that it needs; nothing was changed",
      {
        details: missing.flat(),
        advice: [{ say: "The role svcat-break-glass has them:", run: svcat("manifests", "rbac") }],
      },
    );
  }
  await Promise.all(kinds.map(([, group]) => rehearse(session, group.slice(0, rehearsals), survey)));
}

function secretOf(owner: Resource): Address[] {
  const name = owner.operator.facts(owner).secretName;
  return name === undefined ? [] : [{ kind: coreKinds.secret, namespace: namespaceOf(owner.object), name }];
}

async function missingRights(
  { cluster }: Session,
  verb: string,
  kind: Kind,
  addresses: Address[],
): Promise<string[]> {
  const namespaces = [...groupBy(addresses, ({ namespace }) => namespace)];
  if (namespaces.length > 1 && (await cluster.can({ verb, kind }))) return [];
  const answers = await inParallel(namespaces, async ([namespace, group]) => {
    const name = group.length === 1 ? group[0].name : undefined;
    if (await cluster.can({ verb, kind, namespace, name })) return [];
    return [`${verb} ${qualifiedPlural(kind)}${namespace === undefined ? "" : ` in namespace ${namespace}`}`];
  });
  return answers.flat();
}

/** Only a server-side dry run shows what admission will say: a guard policy, or a webhook that is down. */
async function rehearse(session: Session, resources: Resource[], survey: Survey): Promise<void> {
  let denial: unknown;
  for (const resource of resources) {
    const outcome = await attempt(() =>
      runSteps(session, pinned(resource), abandoning(resource), { dryRun: "server", survey }),
    );
    if ("value" in outcome || !isRefusal(outcome.error, "forbidden", "denied", "webhook-down")) return;
    if (outcome.error.refusal === "webhook-down") throw await explainWebhook(session, outcome.error);
    denial = outcome.error;
  }
  throw denial;
}
