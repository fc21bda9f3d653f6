import { type Api, ignore } from "../../api/client.ts";
import type { Json } from "../../http.ts";
import { sleep } from "../../waiting.ts";
import { Denied } from "../../webhook/review.ts";
import { type Admission, type Again, controlledBy, isDeleted, OperatorStandIn } from "../stand-in.ts";
import { annotationsOf, isPaused, isReady, markReady, markSynced } from "./conditions.ts";
import { CORE, DELETION_ATTEMPT, IN_USE, kindNamedBy, MANAGED, PLATFORM } from "./kinds.ts";
import { definitionName } from "./platform.ts";

const RESOURCE_NAME = "crossplane.io/composition-resource-name";
const FINALIZERS = {
  composite: "composite.apiextensions.crossplane.io",
  claim: "finalizer.apiextensions.crossplane.io",
  usage: "usage.apiextensions.crossplane.io",
};

export interface CoreSettings {
  /** Milliseconds between reading a composite and applying its resources. */
  functionDelay: number;
}

/** Crossplane 2's composites, claims and Usages. Of function-patch-and-transform, it knows plain patches only. */
export class CoreStandIn extends OperatorStandIn {
  constructor(
    api: Api,
    private readonly settings: CoreSettings,
  ) {
    super(api, [
      CORE.definition,
      CORE.composition,
      CORE.usage,
      ...Object.values(MANAGED),
      ...Object.values(PLATFORM),
    ]);
  }

  /** A composite watches its resources, and a claim its composite. */
  protected override onEvent(object: Json): void {
    const [owner] = object.metadata.ownerReferences ?? [];
    const parent = object.spec.claimRef ?? (owner && { ...owner, namespace: object.metadata.namespace });
    if (parent) this.schedule({ ...parent, metadata: { name: parent.name, namespace: parent.namespace } });
  }

  protected async pass(object: Json): Promise<Again> {
    if (object.kind === CORE.usage.kind) return this.reconcileUsage(object);
    if (object.apiVersion !== PLATFORM.claim.apiVersion) return false;
    const isClaim = object.kind === PLATFORM.claim.kind;
    const finalizer = isClaim ? FINALIZERS.claim : FINALIZERS.composite;
    if (isPaused(object)) {
      markSynced(object, "ReconcilePaused");
    } else if (isDeleted(object)) {
      const bound = object.spec.resourceRef?.name;
      if (bound) await this.api.delete(PLATFORM.legacy, bound).catch(ignore(404));
      return void (await this.setFinalizer(object, finalizer, false));
    } else {
      await this.setFinalizer(object, finalizer, true);
      await (isClaim ? this.bind(object) : this.compose(object));
    }
    await this.save(object, "/status");
    return false;
  }

  /** A refusal arms the Usage's replay, in a dry run too. */
  protected override async validate({ object }: Admission): Promise<void> {
    if (this.usagesOf(object).length === 0) return;
    await this.patch(object, { metadata: { annotations: { [DELETION_ATTEMPT]: "Background" } } });
    throw new Denied("This resource is in-use by 1 usage(s).");
  }

  private async bind(claim: Json): Promise<void> {
    const { name, namespace, uid } = claim.metadata;
    const { apiVersion, kind } = PLATFORM.legacy;
    claim.spec.resourceRef ??= { apiVersion, kind, name: `${name}-${uid.slice(0, 5)}` };
    await this.save(claim);
    const { resourceRef, writeConnectionSecretToRef: _, ...spec } = claim.spec;
    const labels = { "crossplane.io/claim-name": name, "crossplane.io/claim-namespace": namespace };
    const claimRef = { apiVersion, kind: claim.kind, name, namespace };
    const composite = await this.apply("claim", {
      apiVersion,
      kind,
      metadata: { name: resourceRef.name, labels },
      spec: { ...spec, claimRef },
    });
    markSynced(claim, "ReconcileSuccess");
    markReady(claim, isReady(composite) ? "Available" : "Waiting");
  }

  private async compose(composite: Json): Promise<void> {
    const { name, namespace, uid } = composite.metadata;
    if (namespace) composite.spec.crossplane ??= {};
    const machinery = composite.spec.crossplane ?? composite.spec;
    const definition = this.cached(CORE.definition, undefined, definitionName(kindNamedBy(composite)));
    const first = this.allCached(CORE.composition).find(
      ({ spec }) => spec.compositeTypeRef.kind === composite.kind,
    );
    machinery.compositionRef ??= definition?.spec.defaultCompositionRef ?? { name: first?.metadata.name };
    const wanted = machinery.compositionRef.name;
    const composition = this.cached(CORE.composition, undefined, wanted);
    if (!composition) {
      const why = `Composition.apiextensions.crossplane.io "${wanted}" not found`;
      return markSynced(
        composite,
        "ReconcileError",
        `cannot fetch Composition: cannot get Composition: ${why}`,
      );
    }

    const refs: Json[] = machinery.resourceRefs ?? [];
    const observed = await Promise.all(
      refs.map((ref) => this.api.get(kindNamedBy(ref), ref.name, { namespace })),
    );
    if (this.settings.functionDelay > 0) await sleep(this.settings.functionDelay);
    const desired: Json[] = composition.spec.pipeline[0].input.resources.map((template: Json) => {
      const present = observed.find((each) => each && annotationsOf(each)[RESOURCE_NAME] === template.name);
      const metadata = {
        name: present?.metadata.name ?? `${name}-${template.name}-${uid.slice(0, 5)}`,
        namespace,
        labels: { "crossplane.io/composite": name },
        annotations: { [RESOURCE_NAME]: template.name },
        ownerReferences: [controlledBy(composite)],
      };
      return patched({ ...structuredClone(template.base), metadata }, template.patches, composite);
    });
    machinery.resourceRefs = desired.map(({ apiVersion, kind, metadata }) => ({
      apiVersion,
      kind,
      name: metadata.name,
    }));
    // No version is named, so a pause that arrives during this pass does not stop it.
    const spec = namespace
      ? { crossplane: machinery }
      : { compositionRef: machinery.compositionRef, resourceRefs: machinery.resourceRefs };
    const stored = await this.patch(composite, { spec });
    const applied = await Promise.all(desired.map((each) => this.apply(`composed/${uid}`, each)));
    if (!isPaused(stored)) composite.metadata = stored.metadata;
    markSynced(composite, "ReconcileSuccess");
    markReady(composite, applied.every((each) => !each.spec || isReady(each)) ? "Available" : "Creating");
  }

  private async reconcileUsage(usage: Json): Promise<Again> {
    const { namespace } = usage.metadata;
    const { of, replayDeletion } = usage.spec;
    const used = await this.api.get(kindNamedBy(of), of.resourceRef.name, { namespace });
    if (used)
      await this.patch(used, { metadata: { labels: { [IN_USE]: isDeleted(usage) ? null : "true" } } });
    await this.setFinalizer(usage, FINALIZERS.usage, !isDeleted(usage));
    if (used && isDeleted(usage) && replayDeletion && annotationsOf(used)[DELETION_ATTEMPT])
      await this.api.delete(kindNamedBy(of), of.resourceRef.name, { namespace });
    return false;
  }

  private usagesOf({ kind, metadata }: Json): Json[] {
    return this.allCached(CORE.usage).filter(
      ({ spec }) => spec.of.kind === kind && spec.of.resourceRef.name === metadata.name,
    );
  }

  private patch(object: Json, patch: Json): Promise<Json> {
    const { name, namespace } = object.metadata;
    return this.api.patch(kindNamedBy(object), name, patch, { namespace });
  }

  /** A server-side apply that takes its fields from whoever has them. */
  private apply(manager: string, object: Json): Promise<Json> {
    const { name, namespace } = object.metadata;
    const query = new URLSearchParams({
      fieldManager: `apiextensions.crossplane.io/${manager}`,
      force: "true",
    });
    return this.api.request(
      "PATCH",
      `${this.api.path(kindNamedBy(object), name, { namespace })}?${query}`,
      object,
    );
  }
}

function patched(base: Json, patches: Json[], composite: Json): Json {
  const keysOf = (path: string): string[] =>
    [...path.matchAll(/\[(.+?)]|[^.[]+/g)].map(([key, quoted]) => quoted ?? key);
  for (const { fromFieldPath, toFieldPath } of patches) {
    const value = keysOf(fromFieldPath).reduce((at, key) => at?.[key], composite);
    if (value === undefined) continue;
    const keys = keysOf(toFieldPath);
    let parent = base;
    for (const key of keys.slice(0, -1)) {
      parent[key] ??= {};
      parent = parent[key];
    }
    parent[keys.at(-1) ?? ""] = value;
  }
  return base;
}
