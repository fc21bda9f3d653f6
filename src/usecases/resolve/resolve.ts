import { Failure } from "../../base/errors.ts";
import { memoizeByValue } from "../../base/memoize.ts";
import { objectAt, textAt } from "../../base/values.ts";
import type { Source } from "../../catalog/documents.ts";
import { isEqual } from "../../catalog/parameters/compare.ts";
import { createHolderIndex, type HolderIndex } from "../../engine/holders.ts";
import { findNamesakes, requireUnclaimed } from "../../engine/namesakes.ts";
import type { Session } from "../../engine/session.ts";
import { bindingsLeftFor, dropStranded } from "../../engine/stranded.ts";
import { isOfKind, type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { portableKinds } from "../../operators/shared/catalog/portable.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { createDispatcher } from "./dispatch.ts";
import { checkHelmTarget, type HelmCaller } from "./helm.ts";
import { objectsIn, readDocuments, writeDocuments } from "./manifests.ts";

export interface ResolveRequest {
  /** A YAML stream. */
  text: string;
  source: Source;
  validate: boolean;
  helm: HelmCaller;
}

/** Returns the stream with its instances and bindings completed for this cluster. */
export async function resolve(context: UseCaseContext, request: ResolveRequest): Promise<string> {
  const { text, source } = request;
  const { cluster, allOperators } = context;
  const kinds = allOperators.flatMap(({ resolving }) => (isUnsupported(resolving) ? [] : resolving.kinds));
  const documents = await readDocuments(text, source, [...Object.values(portableKinds), ...kinds]);
  const objects = documents.flatMap(objectsIn);
  const manifests = (["instance", "binding"] as const).flatMap((role) =>
    objects.filter((object) => isOfKind(object, portableKinds[role])).map((object) => ({ role, object })),
  );

  await checkHelmTarget(
    context,
    request.helm,
    text,
    manifests.map(({ object }) => object),
  );
  const where =
    cluster.contextName === undefined ? `server ${cluster.server}` : `context ${cluster.contextName}`;
  context.reporter.notice(`Resolving for ${where}, namespace ${cluster.namespace}.`);

  // Many instances get their plan for the same reason, which is worth saying once.
  const reporter = { ...context.reporter, notice: memoizeByValue(context.reporter.notice) };
  const dispatch = createDispatcher({ ...context, reporter }, objects, request.validate);
  const replaced = new Map<KubeObject, KubeObject | undefined>();
  const index = createHolderIndex(context, context.ledger, allOperators);
  for (const { role, object } of manifests) {
    if (nameOf(object) === "" && textAt(object, "metadata.generateName") === undefined) {
      throw new Failure(`${source.name} has a ${object.kind} with no metadata.name`);
    }
    const outcome = await dispatch(role, object).catch((error: unknown) => {
      if (error instanceof Failure) error.message = `${role}/${nameOf(object)}: ${error.message}`;
      throw error;
    });
    if (outcome === undefined) {
      replaced.set(object, undefined);
      continue;
    }
    const { resource, isNew } = outcome;
    const resolved = resource.object;
    if (isNew) {
      const namespace = namespaceOf(resolved) ?? cluster.namespace;
      const metadata = { ...objectAt(resolved, "metadata"), namespace };
      await checkNewManifest(context, index, { ...resource, object: { ...resolved, metadata } });
    }
    if (!isEqual(resolved, object)) replaced.set(object, resolved);
  }
  return writeDocuments(documents, replaced);
}

/** For an object that another tool is about to create. It warns or refuses, and changes nothing. */
async function checkNewManifest(session: Session, index: HolderIndex, draft: Resource): Promise<void> {
  const { reporter } = session;
  await requireUnclaimed(session, index, draft);
  const [namesake] = await findNamesakes(index, draft);
  if (namesake === undefined) return;
  reporter.warn(`${labelFor(draft)}: ${namesake.summary}`, namesake.adviceIfFree);
  for (const binding of await bindingsLeftFor(index, draft)) {
    reporter.warn(
      `${labelFor(binding)} was made for that orphan: unbinding it from the new instance would revoke nothing`,
      [dropStranded(binding)],
    );
  }
}
