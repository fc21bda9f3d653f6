import { inNamespace, svcat } from "../../base/advice.ts";
import { attempt } from "../../base/in-parallel.ts";
import { idsOf, labelOfRecord } from "../../engine/ledger/record.ts";
import {
  findResource,
  NotFound,
  notFound,
  nounFor,
  type ResourceName,
  sourcesFor,
} from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import type { Operator } from "../../operators/operator.ts";
import { removalOf } from "../../operators/shared/naming.ts";
import type { Context } from "../cli/context.ts";
import type { RemovalFlags } from "../flags/removal.ts";
import { chosenOperators } from "../flags/targets.ts";
import { openRecords } from "../shared/ledger.ts";
import type { ErrorCollector } from "./tally.ts";

/**
 * Reports a name that has no object. That is no failure under `--ignore-not-found`, nor when an earlier run, or
 * another admin, has abandoned it already.
 */
export async function reportMissing(
  context: Context,
  target: ResourceName,
  flags: RemovalFlags,
  errors: ErrorCollector,
): Promise<void> {
  if (flags.ignoreNotFound) return;
  const operators = chosenOperators(context);
  const kinds = sourcesFor(operators, target.word).map(({ kind }) => kind);
  const open = flags.abandon ? await openRecords(context, target.namespace) : [];
  const earlier = open.findLast(
    ({ record, source, presence }) =>
      presence === "gone" &&
      record.object.name === target.name &&
      source !== undefined &&
      kinds.includes(source.kind) &&
      (target.accepts?.(source.kind) ?? true),
  );
  if (earlier === undefined) {
    const session = await context.session();
    return errors.fail(
      (await wrongKind(session, operators, target, flags)) ?? (await notFound(session, operators, target)),
    );
  }
  const { record } = earlier;
  context.io.print(
    `${labelOfRecord(record)} was already ${record.action} by ${record.by} at ${record.at}: ${idsOf(record)}`.replace(
      /: $/,
      "",
    ),
  );
}

/** Bindings are often named after their instance, so the nearest name would remove far more than was meant. */
async function wrongKind(
  session: Session,
  operators: Operator[],
  target: ResourceName,
  { abandon, keepSecret, dryRun }: RemovalFlags,
): Promise<NotFound | undefined> {
  const noun = nounFor(operators, target.word);
  if (noun !== "instance" && noun !== "binding") return undefined;
  const word = noun === "instance" ? "binding" : "instance";
  const outcome = await attempt(() => findResource(session, operators, { ...target, word }));
  const other = "value" in outcome ? outcome.value : undefined;
  if (other === undefined) return undefined;
  if (word === "instance") {
    return new NotFound(`${target.name} is an instance, not a binding`, {
      advice: [
        { say: "See the bindings' names:", run: svcat("get", "bindings", ...inNamespace(target.namespace)) },
      ],
    });
  }
  const run = svcat(
    ...removalOf(other),
    ...(abandon ? ["--abandon"] : []),
    ...(keepSecret ? ["--keep-secret"] : []),
    ...(dryRun ? [`--dry-run=${dryRun}`] : []),
  );
  return new NotFound(`${target.name} is a binding, not an instance`, {
    advice: [{ say: "To remove that one binding:", run }],
  });
}
