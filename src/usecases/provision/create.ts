import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { type Json, objectAt } from "../../base/values.ts";
import { excerpt, shortList } from "../../base/words.ts";
import { type Difference, differences } from "../../catalog/parameters/compare.ts";
import { entryAt } from "../../catalog/parameters/merge.ts";
import { mask, maskDifferences } from "../../catalog/parameters/secrets.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError, mayHaveLanded } from "../../k8s/errors.ts";
import { isTerminating, type KubeObject, type ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import type { Draft } from "../../operators/interface/provisioning.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import type { Operator } from "../../operators/operator.ts";
import type { Outcome } from "../outcome.ts";

export interface Creation {
  operator: Operator;
  ref: ObjectRef & { kind: ServiceKind };
  draft(existing: KubeObject | undefined): Promise<Draft>;
  /** In place of a plain creation. It returns the object, or in a dry run the draft. */
  create?(draft: KubeObject): Promise<KubeObject>;
  dryRun?: DryRun;
  /** What to do when the object exists and differs. */
  ifDifferent: Advice[];
}

const mostAttempts = 3;
const pauseBetweenAttempts = 250;

/** Creates the object, or finds that it already is what was asked for. The name is what keeps it single. */
export async function ensureCreated(
  session: Session,
  reader: CachedReader,
  creation: Creation,
): Promise<Outcome> {
  const { cluster, clock, signal } = session;
  const { operator, ref, dryRun } = creation;
  const outcome = (object: KubeObject, created?: Draft): Outcome => ({
    resource: { operator, kind: ref.kind, object },
    result: created ? "created" : "unchanged",
    origins: created?.origins,
  });
  const before = visible(await reader.find(ref));
  if (before !== undefined) return outcome(await requireSame(before, creation));

  const draft = await creation.draft(undefined);
  if (dryRun === "client") return outcome(draft.object, draft);
  if (creation.create) {
    const object = await creation.create(draft.object);
    // Another run may have got there first.
    return outcome(dryRun ? object : await requireSame(object, creation), draft);
  }
  let mayBeOurs = false;
  for (let attempt = 1; ; attempt++) {
    try {
      return outcome(await cluster.create(ref.kind, draft.object, { dryRun: dryRun === "server" }), draft);
    } catch (error) {
      if (!mayHaveLanded(error) && !isStatusError(error, "already-exists", "conflict")) throw error;
      mayBeOurs ||= mayHaveLanded(error) && dryRun === undefined;
      const found = await cluster.get(ref);
      if (found !== undefined)
        return outcome(await requireSame(found, creation), mayBeOurs ? draft : undefined);
      if (attempt === mostAttempts) throw error;
      await clock.sleep(attempt * pauseBetweenAttempts, signal);
    }
  }
}

async function requireSame(existing: KubeObject, { ref, draft, ifDifferent }: Creation): Promise<KubeObject> {
  const label = `${ref.kind.noun}/${ref.name}`;
  if (isTerminating(existing)) {
    const place = inNamespace(ref.namespace);
    throw new Failure(`${label} is scheduled for deletion, and its name is not free until it is gone`, {
      advice: [
        { say: "Wait for that:", run: svcat("wait", label, "--for", "deleted", ...place) },
        { say: "See what it waits for:", run: svcat("doctor", label, ...place) },
      ],
    });
  }
  const wanted = await draft(existing);
  const found = [
    ...(wanted.differences ?? []),
    ...Object.entries(objectAt(wanted.object, "spec") ?? {}).flatMap(([field, value]) =>
      fieldDifferences(field, entryAt(existing, ["spec", field]), value),
    ),
  ];
  if (found.length === 0) return existing;
  throw new Failure(`${label} already exists, and differs from what was asked for`, {
    details: shortList(maskDifferences(found, wanted.maskedPaths ?? []).map(differenceLine)),
    advice: ifDifferent,
  });
}

/** An empty object or list says the same as none. */
function fieldDifferences(field: string, present: Json | undefined, wanted: Json | undefined): Difference[] {
  const emptyLike = (value: Json | undefined): Json | undefined =>
    typeof value !== "object" || value === null ? undefined : Array.isArray(value) ? [] : {};
  return differences(present ?? emptyLike(wanted), wanted ?? emptyLike(present), [field]);
}

export function formatValue(value: Json | undefined): string {
  if (value === mask) return mask;
  return value === undefined ? "nothing" : excerpt(JSON.stringify(value), 200);
}

function differenceLine({ path, present, wanted }: Difference): string {
  return `${path.join(".")}: has ${formatValue(present)}, asked for ${formatValue(wanted)}`;
}
