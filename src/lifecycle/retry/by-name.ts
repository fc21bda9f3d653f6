import { Failure } from "../../base/errors.ts";
import { annotationOf, isTerminating, nameOf } from "../../k8s/objects.ts";
import { labelFor } from "../../operators/naming.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import { closingRecords } from "../consequences/close-records.ts";
import { isRetained } from "../delete.ts";
import { createHolderIndex } from "../holders.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { findResource, notFound, sourcesFor, type Target } from "../locate.ts";
import type { EffortOptions } from "./effort.ts";
import { type Perseverance, persevere } from "./persevere.ts";
import { discard, findSpares, finishReplacing, isObsolete } from "./spare.ts";
import { stateKey } from "./stored.ts";

/** Takes up whatever a killed run left under this name, even if that is no object at all. */
export async function retryByName(
  session: Session,
  ledger: Ledger,
  operators: Operator[],
  target: Target,
  options: EffortOptions,
): Promise<Perseverance> {
  const kinds = sourcesFor(operators, target.word).map(({ kind }) => kind);
  // Spares are read first: one that is seen beside an older state of its object would look obsolete.
  const spares = (await findSpares(session, operators, target.namespace)).filter(
    ({ resource }) => nameOf(resource.object) === target.name && kinds.includes(resource.kind),
  );
  let resource = await findResource(session, operators, target);
  if (resource === undefined) {
    const spare = spares.at(-1);
    if (spare === undefined) throw await notFound(session, operators, target);
    if (options.dryRun) return { resource: spare.resource, end: "would be retried" };
    session.reporter.notice(`${labelFor(spare.resource)}: creating it anew, finishing an earlier attempt`);
    resource = await finishReplacing(session, spare);
  }
  const { object } = resource;
  for (const spare of spares) {
    if (!options.dryRun && isObsolete(spare, object)) await discard(session, spare);
  }
  if (options.flags.recreate) refuseIfReady(resource);
  const spare = spares.find((each) => !isObsolete(each, object));
  const subject = { ...resource, spare };
  const doomed = isTerminating(object) && !isRetained(resource) && !options.dryRun ? [resource] : [];
  const holders = createHolderIndex(session, ledger, [resource.operator]);
  return closingRecords(session, ledger, { doomed, holders }, { waits: true }, () =>
    persevere(session, ledger, subject, options),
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
