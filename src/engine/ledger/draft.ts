import { withoutCredentials } from "../../base/url.ts";
import { objectAt } from "../../base/values.ts";
import {
  apiVersionOf,
  coreKinds,
  type KubeObject,
  manifestOf,
  nameOf,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { secretPathsOf, withoutSecrets } from "../../operators/shared/parameters/inline-secrets.ts";
import type { Session } from "../session.ts";
import { formatVersion, type LedgerRecord } from "./record.ts";

const clusterIds = new WeakMap<Session["cluster"], Promise<string | undefined>>();

/** One address can lead to different clusters over time, as with `kubectl proxy`; this UID cannot. */
export function clusterIdOf(session: Session): Promise<string | undefined> {
  let id = clusterIds.get(session.cluster);
  if (id === undefined) {
    id = session
      .cachedReader()
      .find({ kind: coreKinds.namespace, name: "kube-system" })
      .then((found) => (found === undefined || found === "forbidden" ? undefined : uidOf(found)));
    clusterIds.set(session.cluster, id);
  }
  return id;
}

export async function draftRecord(
  session: Session,
  resource: Resource,
  why: Pick<LedgerRecord, "action" | "reason">,
  reader: CachedReader = session.cachedReader(),
): Promise<LedgerRecord> {
  const { cluster, clock } = session;
  const { operator, kind, object } = resource;
  const [identity, secrets, by, id] = await Promise.all([
    operator.identify(resource, reader),
    secretPathsOf(resource, reader),
    cluster.whoAmI(),
    clusterIdOf(session),
  ]);
  const status = operator.status(resource);
  return {
    version: formatVersion,
    uid: uidOf(object),
    revision: 1,
    action: why.action,
    at: new Date(clock.now()).toISOString(),
    by,
    reason: why.reason,
    cluster: { server: cluster.server, context: cluster.contextName, id },
    operator: operator.id,
    object: {
      apiVersion: apiVersionOf(kind),
      kind: kind.kind,
      noun: kind.noun,
      namespace: namespaceOf(object),
      name: nameOf(object),
    },
    ...identity,
    lastError: status.phase === "retrying" || status.phase === "failed" ? status.message : undefined,
    manifest: withoutSecrets({ ...resource, object: manifestToKeep(resource) }, secrets),
  };
}

/** What it takes to create the object again. */
function manifestToKeep({ kind, object }: Resource): KubeObject {
  const { "kubectl.kubernetes.io/last-applied-configuration": _, ...annotations } =
    objectAt(object, "metadata.annotations") ?? {};
  const spec = { ...objectAt(object, "spec") };
  if (typeof spec.url === "string") spec.url = withoutCredentials(spec.url);
  const metadata = {
    name: nameOf(object),
    namespace: namespaceOf(object),
    labels: objectAt(object, "metadata.labels"),
    annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
  };
  return manifestOf(kind, metadata, spec);
}
