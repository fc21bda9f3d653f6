// Each adoption is checked as if all that comes before it had been done.

import { Failure } from "../../base/errors.ts";
import { hasSameName } from "../../engine/holders.ts";
import { asLostService } from "../../engine/ledger/orphans.ts";
import { runSteps } from "../../engine/run-steps.ts";
import { createSession, type Session } from "../../engine/session.ts";
import { coreKinds, type KubeObject, type ObjectRef, refOf } from "../../k8s/objects.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Candidate } from "../abandon/plan.ts";

interface Planned {
  ref: ObjectRef;
  object: KubeObject;
}

/** Throws what an adoption would. Only the server's dry run is sent a write. */
export async function rehearse(
  session: Session,
  candidates: Candidate[],
  copies: KubeObject[],
  { namespace, asksServer }: { namespace: string; asksServer: boolean },
): Promise<void> {
  const planned: Planned[] = copies.map((object) => ({ ref: refOf(coreKinds.secret, object), object }));
  for (const { resource, record } of candidates) {
    const { operator, object } = resource;
    const lost = asLostService(record, resource);
    const ref = { ...lost.ref, namespace };
    if (await session.cluster.get(ref))
      throw new Failure(`namespace ${namespace} already has ${labelFor(resource)}`);
    const future = withPlanned(session, [...planned]);
    const request = { ref, lost, formerUids: [record.uid], isDryRun: true, isLive: true };
    const procedure = await supported(operator.adoption).prepare(request, future, async () => undefined);
    await runSteps(future, { ref }, procedure, { dryRun: asksServer ? "server" : "client" });
    // It is found under its new name, and stands for the same service as it does now.
    planned.push({ ref, object });
  }
}

function withPlanned(session: Session, planned: Planned[]): Session {
  const get: Session["cluster"]["get"] = async (ref, options) =>
    planned.find((each) => each.ref.kind === ref.kind && hasSameName(each.ref, ref))?.object ??
    session.cluster.get(ref, options);
  return createSession({ ...session, cluster: { ...session.cluster, get } });
}
