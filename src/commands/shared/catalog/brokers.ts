import { type DryRun, dryRunSuffix } from "../../../base/dry-run.ts";
import { labelFor } from "../../../operators/naming.ts";
import type { Resource } from "../../../operators/operator.ts";
import type { Context } from "../context.ts";
import type { WaitFlags } from "../flags.ts";
import { isForPeople, type OutputFlags, printData } from "../output.ts";
import { awaitAll } from "../waiting.ts";

/** Says what was done to a broker, waits for its catalog if asked to, and under `-o` prints it as it then is. */
export async function reportBroker(
  context: Context,
  broker: Resource,
  result: string,
  flags: WaitFlags & OutputFlags & { dryRun?: DryRun },
): Promise<void> {
  const waits = flags.wait && flags.dryRun === undefined;
  if (isForPeople(flags)) {
    context.io.print(`${labelFor(broker)} ${result}${dryRunSuffix(flags.dryRun)}`);
    if (waits) await awaitAll(context, [broker], "ready", flags.timeout);
    return;
  }
  const [latest = broker] = waits
    ? await awaitAll(context, [broker], "ready", flags.timeout, { outcome: () => undefined })
    : [];
  await printData(context, flags, latest.object, [labelFor(broker)]);
}
