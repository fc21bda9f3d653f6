import { type Command, Option } from "commander";
import { svcat } from "../base/advice.ts";
import { dryRunSuffix } from "../base/dry-run.ts";
import { parseAge } from "../base/duration.ts";
import { UsageError } from "../base/errors.ts";
import { briefListOf } from "../base/words.ts";
import { labelOfWorkload } from "../engine/consumers.ts";
import type { Io } from "../terminal/io.ts";
import type { RotationEvents } from "../usecases/rotate/execute.ts";
import { isRestartable } from "../usecases/rotate/restart.ts";
import { type LabelledRotation, type RotateRequest, rotate } from "../usecases/rotate/rotate.ts";
import { collectErrors } from "./cli/already-reported.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import { requireAnswerable } from "./cli/user-interface.ts";
import {
  allNamespacesOption,
  booleanOption,
  dryRunOption,
  emptyValue,
  invalidValue,
  selectorOption,
  timeoutOption,
  yesOption,
} from "./flags/common.ts";
import { parseTargets, refuseEmptyNamespace, refuseNameEverywhere } from "./flags/targets.ts";
import { resultFor } from "./views/item-result.ts";

type Flags = Omit<RotateRequest, "targets"> & { all: boolean; yes: boolean };

export const rotateCommand: CommandSpec = {
  name: "rotate",
  summary: "Put new credentials in a binding's Secret, and revoke the old ones",
  description:
    "Put new credentials in the same Secret, under the same binding name. The old ones are revoked last: " +
    "at once if no workload uses the Secret, or after the rollout under --restart. Otherwise they keep working, " +
    "and are listed as an orphan until they are purged. A failure leaves the old ones working, and a second run finishes the job.",
  operands: ["[bindings...]", "NAME or binding/NAME"],
  options: () => [
    booleanOption("--all", "Every binding in the namespace", false),
    selectorOption,
    allNamespacesOption,
    ageOption(),
    booleanOption(
      "--restart",
      "Restart the workloads that use the Secret, and revoke after their rollout",
      false,
    ),
    booleanOption("--keep-old", "Revoke nothing; purge orphan does that later", false),
    yesOption,
    timeoutOption(),
    dryRunOption(),
  ],
  examples: [
    ["Rotate, restart what uses the Secret, and revoke the old credentials", "rotate binding/app --restart"],
    ["Leave the old credentials working for now", "rotate binding/app --keep-old"],
    ["See what is due in the whole cluster", "rotate --all -A --older-than 90d --dry-run"],
  ],
  async run(context, names: string[], flags: Flags, command: Command) {
    const { io } = context;
    checkSelection(names, flags);
    if (names.length === 0) refuseEmptyNamespace(command);
    const targets = names.length > 0 ? parseTargets(names, "binding") : [];
    if (!flags.dryRun && !flags.keepOld) requireAnswerable(context, flags.yes);
    const connected = await context.useCase(flags);
    await collectErrors(io, (errors) =>
      rotate(
        connected,
        { ...flags, targets },
        {
          ...errors,
          onPreview: (rotations) => showPreview(io, rotations, flags),
          eventsOf: (rotation) => eventsOf(context, rotation, flags),
        },
      ),
    );
  },
};

function ageOption(): Option {
  const option = new Option("--older-than <age>", "Only credentials of at least this age, such as 90d");
  return option.argParser((text) => {
    const age = parseAge(text);
    if (age === undefined) throw invalidValue(option, text, "an age such as 90d or 12h");
    return age;
  });
}

function checkSelection(names: string[], flags: Flags): void {
  const { all, selector } = flags;
  if (selector?.trim() === "") throw emptyValue("--selector");
  refuseNameEverywhere(names, flags);
  if (names.length > 0 === (all || selector !== undefined)) {
    throw new UsageError("name the bindings to rotate, or else select them with --all or --selector", {
      advice: [{ say: "Write binding/NAME, such as binding/app." }],
    });
  }
}

function showPreview(io: Io, rotations: LabelledRotation[], flags: Flags): void {
  for (const rotation of rotations) {
    const { label, secret, isResumed, plan, consumers } = rotation;
    const start = isResumed ? `finishing the rotation of ${label}` : `rotating ${label}`;
    io.notice(
      `note: ${start} puts new credentials in the Secret "${secret.name}", ${sequelOf(rotation, flags)}`,
    );
    if (plan.noOverlap === undefined) continue;
    const users = briefListOf(consumers.workloads.map(labelOfWorkload)) || "whatever uses them";
    io.warn(`${plan.noOverlap}: until it has read the new credentials, ${users} cannot log in`);
  }
  if (rotations.some(({ fate }) => fate.isRevoked))
    io.tell("THE OLD CREDENTIALS WILL BE REVOKED. ANY COPY OF THEM KEPT ELSEWHERE STOPS WORKING.", "alarm");
}

function sequelOf({ consumers, fate }: LabelledRotation, { restart }: Flags): string {
  const restarted = restart ? consumers.workloads.filter(isRestartable).map(labelOfWorkload) : [];
  const restarts = restarted.length > 0 ? `restarts ${briefListOf(restarted)}, ` : "";
  const because = fate.because ? `, because ${fate.because}` : "";
  return `${restarts}and ${fate.isRevoked ? "revokes" : "keeps"} the old ones${because}`;
}

function eventsOf(
  { io, onResult }: Context,
  { label, binding }: LabelledRotation,
  { dryRun }: Flags,
): RotationEvents {
  const changes: string[] = [];
  const result = { ...resultFor(binding, "rotated"), changes };
  return {
    onRotated() {
      io.print(`${label} rotated${dryRunSuffix(dryRun)}`);
      onResult?.(result);
    },
    onRestarted(workload) {
      io.print(`${labelOfWorkload(workload)} restarted`);
      changes.push(`${labelOfWorkload(workload)} restarted`);
    },
    onRevoked() {
      io.print(`old credentials of ${label} revoked`);
      changes.push("old credentials revoked");
    },
    onKept({ because }, { record, words }) {
      io.notice(`The old credentials of ${label} are not revoked${because ? `, because ${because}` : ""}.`, [
        { say: "Once nothing uses them, revoke them:", run: svcat("purge", "orphan", ...words) },
      ]);
      onResult?.({ ...result, record });
    },
  };
}
