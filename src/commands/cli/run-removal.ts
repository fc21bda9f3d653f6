import type { UseCaseContext } from "../../usecases/context.ts";
import type { RemovalListener } from "../../usecases/removal/remove.ts";
import type { RemovalFlags } from "../flags/removal.ts";
import { removalView } from "../views/removal.ts";
import { collectErrors } from "./already-reported.ts";
import type { Context } from "./context.ts";

/** Runs a use case that removes objects, and prints each outcome as it comes. */
export async function runRemoval<Request>(
  context: Context,
  flags: RemovalFlags,
  useCase: (context: UseCaseContext, request: Request, listener: RemovalListener) => Promise<void>,
  request: Request,
): Promise<void> {
  const connected = await context.useCase(flags);
  const view = removalView(context, connected.cluster, flags.dryRun);
  await collectErrors(context.io, (errors) => useCase(connected, request, { ...view, ...errors }));
}
