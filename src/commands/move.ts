import { Option } from "commander";
import { dryRunSuffix } from "../base/dry-run.ts";
import { UsageError } from "../base/errors.ts";
import { listOf } from "../base/words.ts";
import { checkNamespaceName } from "../k8s/names.ts";
import { showConsequences } from "../usecases/confirm-consequences.ts";
import { type MovePreview, type MoveRequest, move } from "../usecases/move/move.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import { requireAnswerable } from "./cli/user-interface.ts";
import { dryRunOption, emptyValue, timeoutOption, yesOption } from "./flags/common.ts";
import { parseOneTarget } from "./flags/targets.ts";

type Flags = Omit<MoveRequest, "target"> & { yes: boolean };

export const moveCommand: CommandSpec = {
  name: "move",
  summary: "Move an instance, with its bindings and Secrets, to another namespace",
  description:
    "Give an instance's service to another namespace. Its bindings and their Secrets go along, with the same credentials. " +
    "The broker is asked to delete and revoke nothing. Everything is checked before the first change, " +
    "and a run that fails or is killed carries on when it is run again.",
  operands: ["<instance...>", "instance/NAME, instance NAME or NAME"],
  options: () => [
    new Option("--to-namespace <namespace>", "Where it goes").makeOptionMandatory(),
    yesOption,
    timeoutOption(),
    dryRunOption(),
  ],
  examples: [
    ["Hand a database over to another team", "move instance/db -n shop --to-namespace billing"],
    ["Check that it could be moved", "move instance/db -n shop --to-namespace billing --dry-run"],
  ],
  async run(context, words: string[], flags: Flags) {
    const { io } = context;
    const { toNamespace, dryRun } = flags;
    const target = parseOneTarget(words);
    if (toNamespace === "") throw emptyValue("--to-namespace");
    checkNamespaceName(toNamespace);
    if (!dryRun) requireAnswerable(context, flags.yes);
    const connected = await context.useCase(flags);
    const from = connected.cluster.namespace;
    if (toNamespace === from) {
      throw new UsageError(`it would be moved from namespace ${from} to the same`, {
        advice: [{ say: "Say where it is now with -n." }],
      });
    }
    const onPreview = ({ labels, isResumed, consequences }: MovePreview): void => {
      const start = isResumed ? "this finishes the move of" : "this moves";
      io.notice(`note: ${start} ${listOf(labels)} from namespace ${from} to ${toNamespace}`);
      showConsequences(io, consequences);
      io.tell(
        `WHOEVER MAY EDIT NAMESPACE ${toNamespace} CAN THEN READ THIS SERVICE, AND DELETE IT.`,
        "alarm",
      );
    };
    const report = (result: string, line: string) => (name: string) => {
      io.print(`${name} ${line}`);
      context.onResult?.({ name, namespace: toNamespace, result });
    };
    const onMoved = report("moved", `moved to namespace ${toNamespace}${dryRunSuffix(dryRun)}`);
    const onAlreadyMoved = report("unchanged", `is in namespace ${toNamespace} already`);
    await move(connected, { ...flags, target }, { onPreview, onMoved, onAlreadyMoved });
  },
};
