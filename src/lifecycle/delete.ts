import { svcat } from "../base/advice.ts";
import type { DryRun } from "../base/dry-run.ts";
import { Failure } from "../base/errors.ts";
import {
  apiVersionOf,
  isTerminating,
  type Kind,
  type KubeObject,
  resourceVersionOf,
} from "../k8s/objects.ts";
import { argumentsFor, labelFor } from "../operators/naming.ts";
import type { Resource } from "../operators/operator.ts";
import type { Session } from "../operators/session.ts";
import { deleteStep, done, type Procedure } from "../operators/steps.ts";
import { createSurvey } from "../operators/survey.ts";
import { clusterIdOf, draftRecord } from "./ledger/draft.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { isSameCluster, type LedgerRecord } from "./ledger/record.ts";
import { pinned, runSteps } from "./run-steps.ts";

export interface Deletion {
  /** As last seen. */
  resource: Resource;
  gone: boolean;
  /** Set when the service outlives the object. */
  retainedAs?: LedgerRecord;
}

export function isRetained(resource: Resource): boolean {
  return resource.operator.facts(resource).deletionPolicy === "retain";
}

/** Throws if an ordinary deletion would destroy something that was not asked for. Writes nothing. */
export async function checkDeletion(session: Session, ledger: Ledger, resource: Resource): Promise<void> {
  const { operator, object } = resource;
  if (
    operator.facts(resource).deletionPolicy === "retain requested, NOT in force" &&
    !isTerminating(object)
  ) {
    const setPolicy = (policy: string): ReturnType<typeof svcat> =>
      svcat("set", "deletion-policy", ...argumentsFor(resource), policy);
    throw new Failure(
      `${labelFor(resource)} asks to be retained, but that is NOT in force: deleting it would delete the service`,
      {
        advice: [
          { say: "To keep the service:", run: setPolicy("retain") },
          { say: "To let it be deleted:", run: setPolicy("delete") },
        ],
      },
    );
  }
  await operator.checkDeletion?.(resource, createSurvey(session), session, (kind) =>
    recorded(session, ledger, kind),
  );
}

async function recorded(session: Session, ledger: Ledger, kind: Kind): Promise<KubeObject[]> {
  const [records, id] = await Promise.all([ledger.read(), clusterIdOf(session)]);
  const here = { server: session.cluster.server, id };
  return records
    .filter(({ closed, cluster }) => closed === undefined && isSameCluster(cluster, here))
    .filter(({ object }) => object.kind === kind.kind && object.apiVersion === apiVersionOf(kind))
    .map(({ manifest }) => manifest);
}

/** An ordinary deletion, which the operator passes on to the broker unless the object is retained. */
export async function requestDeletion(
  session: Session,
  ledger: Ledger,
  resource: Resource,
  dryRun: DryRun | undefined,
): Promise<Deletion> {
  const retained = isRetained(resource);
  let retainedAs = retained ? await draftRecord(session, resource, { action: "retained" }) : undefined;
  if (retainedAs && !dryRun) retainedAs = (await ledger.open(retainedAs)).record;

  const procedure: Procedure = (object) => {
    if (object === undefined || isTerminating(object)) return done;
    if (!retained) return deleteStep(resource.kind, object);
    if (!isRetained({ ...resource, object })) {
      return {
        action: "refuse",
        reason: `${labelFor(resource)} has just stopped being retained, so it was not deleted`,
      };
    }
    return deleteStep(resource.kind, object, { resourceVersion: resourceVersionOf(object) });
  };
  const { object } = await runSteps(session, pinned(resource), procedure, { dryRun });
  return {
    resource: { ...resource, object: object ?? resource.object },
    gone: object === undefined,
    retainedAs,
  };
}
