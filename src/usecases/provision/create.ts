import { type Advice, inNamespace, svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { type Json, objectAt } from "../../base/values.ts";
import { shortList } from "../../base/words.ts";
import { type Difference, differences } from "../../catalog/parameters/compare.ts";
import { entryAt } from "../../catalog/parameters/merge.ts";
import { maskDifferences } from "../../catalog/parameters/secrets.ts";
import { formatValue } from "../../catalog/parameters/wording.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError, mayHaveLanded } from "../../k8s/errors.ts";
import { isTerminating, type KubeObject, type ObjectRef, withAnnotations } from "../../k8s/objects.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import type { Draft } from "../../operators/interface/provisioning.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { createdByKey } from "../describe/history.ts";
import type { Outcome } from "../outcome.ts";
import { ensureLabelled, type Labels, labelDifferences, withLabels } from "./labels.ts";

export interface Creation {
  operator: Operator;
  ref: ObjectRef & { kind: ServiceKind };
  draft(existing: KubeObject | undefined): Promise<Draft>;
  /** In place of a plain creation. It returns the object, or in a dry run the draft. */
  create?(draft: KubeObject): Promise<KubeObject>;
  /** In place of the refusal, for an object that exists and whose spec differs. */
  update?(existing: Resource, mismatch: Mismatch): Promise<Outcome>;
  /** A new object gets them. */
  labels?: Labels;
  /** So does one that exists. Otherwise, that is a difference. */
  relabels?: boolean;
  dryRun?: DryRun;
  /** What to do when the object exists and differs. */
  ifDifferent: Advice[];
}

/** How an object differs from what was asked for. */
export interface Mismatch {
  /** In its class, plan and the like, which its spec need not show. */
  choices: Difference[];
  /** By their paths in its spec. */
  fields: Difference[];
  /** The error for those that cannot be changed. */
  refusal(differences: Difference[]): Failure;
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
  const { operator, ref, dryRun, labels = {} } = creation;
  const outcome = (object: KubeObject, created?: Draft): Outcome => ({
    resource: { operator, kind: ref.kind, object },
    result: created ? "created" : "unchanged",
    origins: created?.origins,
  });
  const before = visible(await reader.find(ref));
  const accept = async (existing: KubeObject, created?: Draft): Promise<Outcome> => {
    const mismatch = await compare(existing, creation);
    const lacking = creation.relabels ? [] : labelDifferences(existing, labels);
    const found = [...mismatch.choices, ...mismatch.fields, ...lacking];
    const same = outcome(existing, created);
    if (found.length > 0 && creation.update === undefined) throw mismatch.refusal(found);
    const updated = found.length > 0 ? await creation.update?.(same.resource, mismatch) : undefined;
    return ensureLabelled(session, updated ?? same, labels, { dryRun });
  };
  if (before !== undefined) return accept(before);

  const [drafted, creator] = await Promise.all([
    creation.draft(undefined),
    creatorAnnotation(session, dryRun),
  ]);
  const labelled = withLabels(drafted.object, labels);
  const draft = { ...drafted, object: creator ? withAnnotations(labelled, creator) : labelled };
  if (dryRun === "client") return outcome(draft.object, draft);
  if (creation.create) {
    const object = await creation.create(draft.object);
    // Another run may have got there first.
    return dryRun ? outcome(object, draft) : accept(object, draft);
  }
  let mayBeOurs = false;
  for (let round = 1; ; round++) {
    try {
      return outcome(await cluster.create(ref.kind, draft.object, { dryRun: dryRun === "server" }), draft);
    } catch (error) {
      if (!mayHaveLanded(error) && !isStatusError(error, "already-exists", "conflict")) throw error;
      mayBeOurs ||= mayHaveLanded(error) && dryRun === undefined;
      const found = await cluster.get(ref);
      if (found !== undefined) return accept(found, mayBeOurs ? draft : undefined);
      if (round === mostAttempts) throw error;
      await clock.sleep(round * pauseBetweenAttempts, signal);
    }
  }
}

/** A dry run's output may be applied by someone else. Not knowing the user is no reason to fail. */
async function creatorAnnotation(
  { cluster }: Session,
  dryRun: DryRun | undefined,
): Promise<Record<string, string> | undefined> {
  const user = dryRun ? undefined : await attempt(() => cluster.whoAmI());
  return user && "value" in user ? { [createdByKey]: user.value } : undefined;
}

async function compare(existing: KubeObject, { ref, draft, ifDifferent }: Creation): Promise<Mismatch> {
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
  return {
    choices: wanted.differences ?? [],
    fields: Object.entries(objectAt(wanted.object, "spec") ?? {}).flatMap(([field, value]) =>
      fieldDifferences(field, entryAt(existing, ["spec", field]), value),
    ),
    refusal: (found) =>
      new Failure(`${label} already exists, and differs from what was asked for`, {
        details: shortList(maskDifferences(found, wanted.maskedPaths ?? []).map(differenceLine)),
        advice: ifDifferent,
      }),
  };
}

/** An empty object or list says the same as none. */
function fieldDifferences(field: string, present: Json | undefined, wanted: Json | undefined): Difference[] {
  const emptyLike = (value: Json | undefined): Json | undefined =>
    typeof value !== "object" || value === null ? undefined : Array.isArray(value) ? [] : {};
  return differences(present ?? emptyLike(wanted), wanted ?? emptyLike(present), [field]);
}

function differenceLine({ path, present, wanted }: Difference): string {
  return `${path.join(".")}: has ${formatValue(present)}, asked for ${formatValue(wanted)}`;
}
