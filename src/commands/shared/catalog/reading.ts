import { listOf } from "../../../base/words.ts";
import type { Catalog, Gap } from "../../../catalog/entries.ts";
import { UnknownName } from "../../../catalog/lookup.ts";
import { CatalogHidden, requireBroker, within } from "../../../catalog/selection.ts";
import type { Session } from "../../../engine/session.ts";
import type { CatalogQuery } from "../../../operators/interface/catalog.ts";
import type { Editor } from "../../../usecases/catalog/editor.ts";
import type { ScopeFlag } from "../../flags/common.ts";

/** The flags that choose a part of the catalog. */
export interface PlaceFlags {
  allNamespaces?: boolean;
  scope?: ScopeFlag;
  broker?: string;
}

export interface Reading extends Omit<CatalogQuery, "namespace" | "scope"> {
  /** What the command cannot do without. */
  needs: Gap["of"];
  /** The flags only filter, so one that matches nothing leaves an empty list. */
  isListing?: boolean;
}

/** What the user may see of the chosen part, with a warning about the rest. */
export async function readPart(editor: Editor, flags: PlaceFlags, reading: Reading): Promise<Catalog> {
  const catalog = await read(editor, flags, flags.scope, reading);
  const check = (): void => requireBroker(catalog, flags);
  if (reading.selector?.classes === undefined) {
    if (reading.isListing) warnIfUnknown(editor.session, check);
    else check();
  }
  return within(catalog, flags);
}

/** Undefined, with a warning, when the search finds nothing of that name. */
export function warnIfUnknown<T>({ reporter }: Session, search: () => T): T | undefined {
  try {
    return search();
  } catch (error) {
    if (!(error instanceof UnknownName)) throw error;
    reporter.warn(error.message, error.advice);
    return undefined;
  }
}

/** More than the chosen part: a change must reckon with other brokers, and a namespace with the cluster. */
export function readWhole(editor: Editor, flags: PlaceFlags, reading: Reading): Promise<Catalog> {
  return read(editor, flags, flags.scope === "cluster" ? "cluster" : "all", reading);
}

async function read(
  { session, cataloguing }: Editor,
  flags: PlaceFlags,
  scope: ScopeFlag | undefined,
  { needs, isListing: _, ...query }: Reading,
): Promise<Catalog> {
  const namespace = flags.allNamespaces ? undefined : session.cluster.namespace;
  const catalog = await cataloguing.read(session, { ...query, namespace, scope });
  const gaps = catalog.gaps.filter((gap) => (flags.scope ?? "all") === "all" || gap.scope === flags.scope);
  // An empty answer means nothing when the likeliest place is hidden.
  const likeliest = flags.scope === "namespace" ? "namespace" : "cluster";
  if (catalog[needs].length === 0 && gaps.some((gap) => gap.of === needs && gap.scope === likeliest)) {
    throw new CatalogHidden(likeliest, [
      { say: "Ask for the right to list them. You can still provision with exact --class and --plan names." },
    ]);
  }
  warnOfGaps(session, gaps, namespace);
  return catalog;
}

function warnOfGaps({ reporter }: Session, gaps: Gap[], namespace: string | undefined): void {
  const local = namespace === undefined ? "every namespace's" : `namespace ${namespace}'s`;
  for (const [scope, place] of [
    ["cluster", "the cluster-wide"],
    ["namespace", local],
  ]) {
    const lists = gaps.filter((gap) => gap.scope === scope).map((gap) => gap.of);
    if (lists.length > 0) reporter.warn(`you may not list ${place} ${listOf(lists)}, so they are left out`);
  }
}
