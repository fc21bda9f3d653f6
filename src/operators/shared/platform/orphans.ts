// Looking for an orphan on its platform, and deleting it there, with no object and no operator in between.

import { inNamespace, svcat } from "../../../base/advice.ts";
import { second } from "../../../base/duration.ts";
import { Failure } from "../../../base/errors.ts";
import { attempt, inParallel } from "../../../base/in-parallel.ts";
import type { Purge, PurgeRequest } from "../../interface/adoption.ts";
import type { Existence, LostService } from "../../interface/ledger.ts";
import { done, type Procedure } from "../../interface/steps.ts";

export interface Operation {
  /** `create`, `update` or `delete`. */
  type?: string;
  /** `in progress`, `succeeded` or `failed`. */
  state?: string;
  /** The broker's words. */
  description?: string;
}

/** The platform's words, once the deletion that it accepted has failed. */
type FailureCheck = () => Promise<string | undefined>;

/** An instance or a binding, as its platform has just shown it. */
export interface RemoteService {
  id: string;
  /** `the key app`. */
  label: string;
  last: Operation;
  /** Why the record is no reason to delete it. */
  objection?: Failure;
  bindings(): Promise<RemoteService[]>;
  delete(): Promise<FailureCheck>;
}

export interface RemoteOrphan {
  /** `Cloud Foundry`. */
  platform: string;
  through: string;
  /** Undefined when these credentials do not find it. */
  find(): Promise<RemoteService | undefined>;
  /** Why it may exist although they do not. `say` is the way to reach it. */
  doubt(): Promise<{ why: string; say: string } | undefined>;
}

/** A description is still of use without the platform's answer, so it does not wait long for one. */
export const lookUpTimeout = 5 * second;

const firstPause = 100;
const longestPause = 5 * second;

const operationNouns = new Map([
  ["create", "creation"],
  ["delete", "deletion"],
]);

export async function existenceOf(orphan: RemoteOrphan): Promise<Existence> {
  const service = await orphan.find();
  if (service === undefined) {
    const doubt = await orphan.doubt();
    return doubt ? { state: "unknown", why: doubt.why } : { state: "gone" };
  }
  return { state: "exists", detail: service.objection?.message ?? describeOperation(service.last) };
}

function describeOperation({ type = "", state, description }: Operation): string | undefined {
  const noun = operationNouns.get(type) ?? "update";
  if (state === "in progress") return `its ${noun} is under way`;
  return state === "failed" ? `its ${noun} has failed${description ? `: ${description}` : ""}` : undefined;
}

export async function remotePurge(orphan: RemoteOrphan, request: PurgeRequest): Promise<Purge> {
  const { lost } = request;
  // No such object is made. The name is one that no holder of the service has.
  const ref = { ...lost.ref, name: `purge-${lost.uid}` };
  const service = await orphan.find();
  if (service === undefined) await requireProofOfAbsence(orphan, lost);
  if (service?.objection) throw service.objection;
  return {
    ref,
    through: orphan.through,
    bindings: await service?.bindings(),
    procedure: deletion(orphan, request, ref),
  };
}

async function requireProofOfAbsence(orphan: RemoteOrphan, { ref, uid }: LostService): Promise<void> {
  const doubt = await orphan.doubt();
  if (doubt === undefined) return;
  throw new Failure(`${ref.kind.noun}/${ref.name} is not purged: ${doubt.why}`, {
    advice: [
      { say: doubt.say },
      {
        say: "If you know that it is gone, close its record:",
        run: svcat("forget", "orphan", uid, ...inNamespace(ref.namespace)),
      },
    ],
  });
}

/** A deletion may overtake a creation, which is often what got the object abandoned, but nothing else. */
function isBusy({ last }: RemoteService): boolean {
  return last.state === "in progress" && last.type !== "create";
}

/** The bindings go first: Service Manager insists, and Cloud Foundry gives up on one that takes time. */
function deletion(orphan: RemoteOrphan, { checkHolders }: PurgeRequest, ref: Purge["ref"]): Procedure {
  const { platform } = orphan;
  const begun = new Map<string, FailureCheck>();
  let pause = firstPause;
  return async (_, reader) => {
    const service = await orphan.find();
    if (service === undefined) return done;
    if (service.objection) throw service.objection;
    const bindings = isBusy(service) ? [] : await service.bindings();
    const targets = bindings.length > 0 ? bindings : [service];

    for (const { id, label } of targets) {
      const words = await begun.get(id)?.();
      if (words === undefined) continue;
      return {
        action: "refuse",
        reason: `${platform} could not delete ${label}, so the record stays open: ${words}`,
        advice: [{ say: "Once the cause is mended, run the same command again." }],
      };
    }
    const due = targets.filter((target) => !begun.has(target.id) && !isBusy(target));
    if (due.length === 0) {
      pause = Math.min(pause * 1.5, longestPause);
      const [{ id, label, last } = service] = targets;
      const work = begun.has(id) || last.type === "delete" ? "delete" : "finish an update of";
      return { action: "wait", for: `${platform} to ${work} ${label}`, atMost: pause };
    }
    return (
      (await checkHolders(ref, reader)) ?? {
        action: "call",
        does: `have ${platform} delete it`,
        async send() {
          const outcomes = await inParallel(due, (target) =>
            attempt(async () => begun.set(target.id, await target.delete())),
          );
          for (const outcome of outcomes) if ("error" in outcome) throw outcome.error;
        },
      }
    );
  };
}
