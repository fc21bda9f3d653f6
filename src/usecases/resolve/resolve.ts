import { Failure } from "../../base/errors.ts";
import { objectAt, textAt } from "../../base/values.ts";
import type { Source } from "../../catalog/documents.ts";
import { isEqual } from "../../catalog/parameters/compare.ts";
import { defaultOperator } from "../../engine/default-operator.ts";
import { createHolderIndex, type HolderIndex } from "../../engine/holders.ts";
import { findNamesakes, requireUnclaimed } from "../../engine/namesakes.ts";
import type { Session } from "../../engine/session.ts";
import { bindingsLeftFor, dropStranded } from "../../engine/stranded.ts";
import { isOfKind, type KubeObject, nameOf, namespaceOf } from "../../k8s/objects.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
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
  const operator = await defaultOperator(context, allOperators, "resolving");
  const resolving = supported(operator.resolving);
  const documents = await readDocuments(text, source, resolving.kinds);
  const objects = documents.flatMap(objectsIn);
  const manifests = (["instance", "binding"] as const).flatMap((role) =>
    operator.kinds
      .filter((kind) => kind.role === role)
      .flatMap((kind) =>
        objects.filter((object) => isOfKind(object, kind)).map((object) => ({ role, kind, object })),
      ),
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

  const resolver = resolving.createResolver(objects, request.validate, context);
  const replaced = new Map<KubeObject, KubeObject>();
  const index = createHolderIndex(context, context.ledger, allOperators);
  for (const { role, kind, object } of manifests) {
    if (nameOf(object) === "" && textAt(object, "metadata.generateName") === undefined) {
      throw new Failure(`${source.name} has a ${object.kind} with no metadata.name`);
    }
    const resolved = await resolver[role](object).catch((error: unknown) => {
      if (error instanceof Failure) error.message = `${role}/${nameOf(object)}: ${error.message}`;
      throw error;
    });
    if (await resolver.isNew(kind, object)) {
      const namespace = namespaceOf(resolved) ?? cluster.namespace;
      const metadata = { ...objectAt(resolved, "metadata"), namespace };
      await checkNewManifest(context, index, { operator, kind, object: { ...resolved, metadata } });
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
