import { Failure } from "../../base/errors.ts";
import { closingRecords } from "../../engine/consequences/close-records.ts";
import { isRetained } from "../../engine/delete.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import type { Ledger } from "../../engine/ledger/ledger.ts";
import { findResource, notFound, type ResourceName, sourcesFor } from "../../engine/locate.ts";
import { annotationOf, isTerminating, nameOf } from "../../k8s/objects.ts";
import { labelFor } from "../../operators/naming.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import { stateKey } from "./annotations.ts";
import { discard, findPendingReplacements, finishReplacing, isObsolete } from "./pending-replacement.ts";
import type { RetryOptions } from "./retry-run.ts";
import { type RetryResult, retryUntilReady } from "./retry-until-ready.ts";

/** Takes up whatever a killed run left under this name, even if that is no object at all. */
export async function retryByName(
  session: Session,
  ledger: Ledger,
  operators: Operator[],
  target: ResourceName,
  options: RetryOptions,
): Promise<RetryResult> {
  const kinds = sourcesFor(operators, target.word).map(({ kind }) => kind);
  // Spares are read first: one that is seen beside an older state of its object would look obsolete.
  const pendingReplacements = (await findPendingReplacements(session, operators, target.namespace)).filter(
    ({ resource }) => nameOf(resource.object) === target.name && kinds.includes(resource.kind),
  );
  let resource = await findResource(session, operators, target);
  if (resource === undefined) {
    const replacement = pendingReplacements.at(-1);
    if (replacement === undefined) throw await notFound(session, operators, target);
    if (options.dryRun) return { resource: replacement.resource, end: "would be retried" };
    session.reporter.notice(
      `${labelFor(replacement.resource)}: creating it anew, finishing an earlier attempt`,
    );
    resource = await finishReplacing(session, replacement);
  }
  const { object } = resource;
  for (const replacement of pendingReplacements) {
    if (!options.dryRun && isObsolete(replacement, object)) await discard(session, replacement);
  }
  if (options.flags.recreate) refuseIfReady(resource);
  const replacement = pendingReplacements.find((each) => !isObsolete(each, object));
  const subject = { ...resource, replacement };
  const doomed = isTerminating(object) && !isRetained(resource) && !options.dryRun ? [resource] : [];
  const holders = createHolderIndex(session, ledger, [resource.operator]);
  return closingRecords(session, ledger, { doomed, holders }, { waits: true }, () =>
    retryUntilReady(session, ledger, subject, options),
  );
}

/** One that still carries our count is the work of a killed run of the same command. */
function refuseIfReady(resource: Resource): void {
  const isReady = resource.operator.status(resource).phase === "ready";
  if (!isReady || resource.kind.role === "binding" || annotationOf(resource.object, stateKey) !== undefined)
    return;
  throw new Failure(`${labelFor(resource)} is ready and may hold data, so it is not recreated`, {
    advice: [{ say: "To replace it and lose its data, deprovision it and provision it again." }],
  });
}
