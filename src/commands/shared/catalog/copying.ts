import { type Command, Option } from "commander";
import { Failure } from "../../../base/errors.ts";
import type { Edit } from "../../../catalog/edits.ts";
import { type Catalog, type Entry, scopeOf, titleOf } from "../../../catalog/entries.ts";
import { UnknownName } from "../../../catalog/lookup.ts";
import { refOf } from "../../../k8s/objects.ts";
import type { Editor } from "../../../usecases/catalog/editor.ts";
import type { Context } from "../../cli/context.ts";
import { addNameFlags, labelOfEntry, type NameFlags } from "../../flags/catalog-names.ts";
import { addSettingFlags, type SettingFlags } from "../../flags/catalog-settings.ts";
import { isForPeople, type OutputFlags, outputOption, printData } from "../../views/print.ts";
import { commitEdits } from "./editing.ts";

export interface CopyFlags extends NameFlags, SettingFlags, OutputFlags {
  from: string;
  scope: "cluster" | "namespace";
}

export function addCopyFlags(command: Command, noun: Entry["noun"]): Command {
  command.addOption(new Option(`-f, --from <${noun}>`, `The ${noun} to copy`).makeOptionMandatory());
  return addNameFlags(addSettingFlags(command, noun), "namespace").addOption(outputOption());
}

/** Looks in the chosen scope, then in the other, so that the error can say why a copy is refused. */
export function findOriginal<T extends Entry>(flags: CopyFlags, find: (flags: NameFlags) => T): T {
  try {
    return find(flags);
  } catch (error) {
    if (!(error instanceof UnknownName)) throw error;
  }
  const original = find({ ...flags, scope: "all" });
  if (scopeOf(original) === "namespace") return original;
  throw new Failure(
    `${titleOf(original)} is cluster-wide, and the controller deletes a copy in a namespace`,
    {
      advice: [{ say: "Add --scope cluster to make a cluster-wide copy." }],
    },
  );
}

/** Prints what was done or, under `-o`, the copy itself, which is the first edit. */
export async function commitCopy(
  context: Context,
  editor: Editor,
  catalog: Catalog,
  edits: [Edit, ...Edit[]],
  flags: CopyFlags,
): Promise<void> {
  if (isForPeople(flags)) return commitEdits(context, editor, catalog, edits, flags);
  await commitEdits(context, editor, catalog, edits, flags, () => {});
  const [{ entry }] = edits;
  const stored = editor.dryRun
    ? undefined
    : await editor.session.cluster.get(refOf(entry.kind, entry.object));
  await printData(context, flags, stored ?? entry.object, [labelOfEntry(entry)]);
}
