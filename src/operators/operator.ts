import type { Advice } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import type { Priced } from "../catalog/costs.ts";
import { finalizersOf, type Kind, type KubeObject, type ObjectRef } from "../k8s/objects.ts";
import type { CachedReader, Forbidden } from "./cached-reader.ts";
import type { Cataloguing } from "./catalog.ts";
import type { Holding } from "./holding.ts";
import type { Adoption, DeletionPolicyState, Retention } from "./keeping.ts";
import type { Binding, Provisioning } from "./provisioning.ts";
import type { Retrying } from "./retrying.ts";
import type { Session } from "./session.ts";
import type { Step } from "./steps.ts";

/**
 * An `accessory` is deleted like an instance but not listed as one. An `environment` is what instances are
 * made in; it can be diagnosed and abandoned, but is never deleted from here.
 */
export type Role = "instance" | "binding" | "broker" | "accessory" | "environment";

export interface ServiceKind extends Kind {
  role: Role;
  /** What users type and read: `instance`, `queue`. */
  noun: string;
  /** The plural first, then any short forms. */
  aliases: string[];
  finalizer?: string;
}

export interface Resource {
  operator: Operator;
  kind: ServiceKind;
  object: KubeObject;
}

/** A resource whose operator goes without saying. */
export type Subject = Omit<Resource, "operator">;

/**
 * How the latest request stands; on a terminating object, that is the deletion. `retrying` means that it went
 * wrong and the operator tries again by itself, `failed` that the operator has stopped.
 */
export type Phase = "ready" | "working" | "retrying" | "failed";

export interface Status {
  phase: Phase;
  /** One word for the STATUS column: "Ready", or the operator's reason. */
  reason: string;
  message?: string;
  since?: number;
  /** The operator has written nothing about the latest request, so it may not be running. */
  unseen?: boolean;
}

/** What the object says of itself, with no further request. */
export interface Facts {
  className?: string;
  planName?: string;
  serviceType?: string;
  /** Where today's names and costs can be looked up. */
  offering?: OfferingRef;
  /** A binding's instance. */
  instance?: ObjectRef;
  /** The Secret that the operator generates for this object, in its namespace. */
  secretName?: string;
  /** A broker's address. */
  url?: string;
  externalId?: string;
  /** What deleting the object does to the service. Undefined where there is no choice. */
  deletionPolicy?: DeletionPolicyState;
}

export interface OfferingRef {
  class: ObjectRef;
  /** The plan that the object asks for. */
  plan?: ObjectRef;
  /** The plan that the broker last heard of. */
  planId?: string;
  /** Set while an update has not succeeded, so that `plan` may not be in force. The names are the object's own. */
  unsettled?: { inForce?: string; requested?: string };
}

export interface Offering extends Priced {
  className?: string;
  /** The plan in force, which the costs are of. */
  planName?: string;
  /** Another plan that was asked for, and is not in force. */
  requestedPlanName?: string;
  brokerName?: string;
  serviceType?: string;
}

/** With "names", the rest of an offering may be left out. */
export type OfferingExtent = "names" | "whole";

export interface Cause {
  /** Stable, for scripts: `broker-unreachable`. */
  code: string;
  /** A sentence fragment in lower case, without the object's own name, so that like causes group. */
  summary: string;
  /** The broker's or the operator's own message. */
  words?: string;
  /** The broker whose answer `words` may hold. */
  speaker?: string;
  /** Gentlest first. The last resort, abandoning what is stuck, is added by the engine. */
  advice: Advice[];
  /** It is likely to end by itself; it becomes a problem only with age. */
  transient?: boolean;
  /** What it waits for. Diagnosis follows these to the root. */
  blockedBy?: Resource[];
  /** What many objects may suffer from at once, such as `broker acme`. They make one finding. */
  culprit?: string;
  /** The instance whose service is deleted if the advice is followed. */
  destroys?: Resource;
  /** Better advice, from what the ledger has recorded of any service. */
  recall?(recorded: Identity[]): Advice[] | undefined;
}

/** Trouble that belongs to no instance or binding, such as two default plans. */
export interface AuditFinding {
  subject: string;
  cause: Cause;
}

/** All that is needed to find the service again once its object is gone. */
export interface Identity extends Priced {
  /** The URL holds no credentials. */
  broker?: {
    name?: string;
    url?: string;
    /** How it was registered to be called. Absent when that is not known. */
    auth?: "basic" | "bearer" | "none";
    tls?: "own-ca" | "unverified";
  };
  /** By the names that the other side uses: `instance_id`, `plan_id`, `vhost`. */
  ids: Record<string, string>;
  className?: string;
  planName?: string;
}

/** The manifests that the ledger holds of this cluster's retained and abandoned objects of a kind. */
export type Recorded = (kind: Kind) => Promise<KubeObject[]>;

export interface Unsupported {
  unsupported: string;
  advice?: Advice[];
  /** What to do instead with one object, given the words that name it. Used in place of `advice`. */
  adviceFor?(object: string[]): Advice[];
}

/** Nothing here writes: changes are returned as steps, and the engine takes them. */
export interface Operator {
  /** The value of `--operator`. */
  id: string;
  title: string;
  kinds: ServiceKind[];

  status(resource: Resource): Status;
  facts(resource: Resource): Facts;
  /** Further lines of `describe`, as label and value. */
  details?(resource: Resource, reader: CachedReader): Promise<[string, string][]>;
  /** Today's catalog entries for a listing, in as few requests as their number allows. */
  offerings?(
    refs: OfferingRef[],
    session: Session,
    extent: OfferingExtent,
  ): Promise<(ref: OfferingRef) => Offering>;

  /** What uses this object: an instance's bindings, a broker's instances. The instance may be gone. */
  dependents(ref: ObjectRef & { kind: ServiceKind }, reader: CachedReader): Promise<Resource[] | Forbidden>;
  /** Undefined when the operator knows of nothing wrong. Foreign finalizers and age are judged by the engine. */
  diagnose(resource: Resource, reader: CachedReader): Promise<Cause | undefined>;
  audit?(reader: CachedReader, namespace: string | undefined): Promise<AuditFinding[]>;

  /** What an admin should know before abandoning this object: sentences in lower case, which name it. */
  cautions?(resource: Resource, reader: CachedReader): Promise<string[]>;
  /** Asked before an ordinary deletion. It throws to refuse. */
  checkDeletion?(resource: Resource, reader: CachedReader): Promise<void>;
  /** What else its deletion destroys. Each completes "also deletes …", as "every queue in it" does. */
  deletedWith?(resource: Resource, reader: CachedReader, recorded: Recorded): Promise<string[]>;
  /** Only where this state of the object proves it. That an object has vanished proves nothing. */
  serviceState?(resource: Resource): "deleted" | "never-created" | undefined;
  /** Before many are identified: gives the survey, in few requests, what it would fetch one by one. */
  prefetch?(resources: Resource[], reader: CachedReader, session: Session): Promise<void>;
  identify(resource: Resource, reader: CachedReader): Promise<Identity>;
  /** The next step of dropping the object while the service stays. Done once nothing of ours holds it. */
  abandon(resource: Resource, reader: CachedReader): Step | Promise<Step>;
  /** How to delete an abandoned service by hand, as lines. `kind` is the Kubernetes kind that it had. */
  cleanUp(kind: string, identity: Identity): string[];
  holding: Holding;

  catalog: Cataloguing | Unsupported;
  provisioning: Provisioning | Unsupported;
  binding: Binding | Unsupported;
  retention: Retention | Unsupported;
  adoption: Adoption | Unsupported;
  retrying: Retrying | Unsupported;
}

export function isUnsupported(capability: object): capability is Unsupported {
  return "unsupported" in capability;
}

/** The capability, or the operator's own refusal. */
export function supported<T extends object>(capability: T | Unsupported, object?: string[]): T {
  if (!isUnsupported(capability)) return capability;
  const advice = (object && capability.adviceFor?.(object)) ?? capability.advice;
  throw new Failure(capability.unsupported, { advice });
}

export function holdsOwnFinalizer({ kind, object }: Subject): boolean {
  return kind.finalizer !== undefined && finalizersOf(object).includes(kind.finalizer);
}
