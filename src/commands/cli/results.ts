// `-o json` for a command whose result is no object: one document, whether it succeeds or fails.

import { exitCodeOf, exitCodes, Failure, messageOf } from "../../base/errors.ts";
import type { Io } from "../../terminal/io.ts";
import { choiceOption, type WriteFlags } from "../flags/common.ts";
import type { OutputFlags } from "../flags/output.ts";
import { adviceAsData } from "../views/advice.ts";
import { printData } from "../views/print.ts";
import { AlreadyReported } from "./already-reported.ts";
import type { CommandSpec } from "./command-spec.ts";
import type { ItemResult } from "./context.ts";

type Flags = OutputFlags & Partial<WriteFlags>;

/** Adds `-o`. Under it, the lines for people go to stderr. */
export function withResults(spec: CommandSpec): CommandSpec {
  const description = "With json or yaml, one document of results and errors, also after a failure";
  return {
    ...spec,
    options: () => [
      ...(spec.options?.() ?? []),
      choiceOption("-o, --output <format>", description, ["table", "json", "yaml"]),
    ],
    run: reporting(spec, { onSuccess: true }),
  };
}

/** For a command that prints its object when it succeeds. */
export function withFailureResults(spec: CommandSpec): CommandSpec {
  return { ...spec, run: reporting(spec, { onSuccess: false }) };
}

function reporting(spec: CommandSpec, { onSuccess }: { onSuccess: boolean }): CommandSpec["run"] {
  return async (context, ...parsed) => {
    const flags = parsed.at(-2) as unknown as Flags;
    if (flags.output !== "json" && flags.output !== "yaml") return spec.run(context, ...parsed);
    // A later result of one object takes the place of the earlier: "scheduled", then "deleted".
    const results = new Map<string, ItemResult>();
    const errors: unknown[] = [];
    const io: Io = {
      ...context.io,
      print: context.io.tell,
      showError(error) {
        errors.push(error);
        context.io.showError(error);
      },
    };
    const onResult = (result: ItemResult): unknown =>
      results.set(JSON.stringify([result.operator, result.namespace, result.name]), result);
    const print = (exitCode: number): Promise<unknown> =>
      printData(context, flags, {
        apiVersion: "kubectl-svcat/v1",
        kind: "Results",
        exitCode,
        dryRun: flags.dryRun,
        results: [...results.values()],
        errors: errors.map((error) => errorAsData(error, io)),
      });
    try {
      await spec.run({ ...context, io, onResult }, ...parsed);
    } catch (error) {
      if (!(error instanceof AlreadyReported)) errors.push(error);
      await print(context.signal.aborted ? exitCodes.interrupted : exitCodeOf(error));
      throw error;
    }
    if (onSuccess) await print(exitCodes.done);
  };
}

function errorAsData(error: unknown, io: Io): object {
  const { details = [], advice = [] } = error instanceof Failure ? error : {};
  return { message: messageOf(error), details, advice: advice.map((step) => adviceAsData(io, step)) };
}
