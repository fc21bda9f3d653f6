import { count, listOf } from "../../base/words.ts";
import { isRetained } from "../../engine/delete.ts";
import type { Cluster } from "../../k8s/cluster.ts";
import { namespaceOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { renderDetails } from "../../render/details.ts";
import type { Io } from "../../terminal/io.ts";
import { showConsequences } from "../../usecases/confirm-consequences.ts";
import type { DeletePreview } from "../../usecases/removal/delete.ts";
import { clusterSection } from "./sections.ts";

/** For objects that nobody named: where, what, and last the warning, so that it is next to the question. */
export async function showDeletePreview(
  io: Io,
  cluster: Cluster,
  { resources, consequences }: DeletePreview,
): Promise<void> {
  const rows = resources.map((resource) => {
    const { className, planName } = resource.operator.facts(resource);
    const plan = [className, planName].filter(Boolean).join("/");
    return [namespaceOf(resource.object) ?? "", labelFor(resource), plan, fateOf(resource)];
  });
  const table = { headers: ["NAMESPACE", "OBJECT", "PLAN", "WILL BE"], rows };
  io.tellRendered(`${await renderDetails([clusterSection(cluster), { table }], io.stderr)}\n`);
  // The table says what the notes would.
  showConsequences(
    io,
    consequences.filter(({ level, deletes }) => level !== "note" || !deletes),
  );

  const [deleted = 0, revoked = 0] = ["deleted", "revoked"].map(
    (fate) => resources.filter((resource) => fateOf(resource) === fate).length,
  );
  const losses = [
    ...(deleted > 0 ? [`deletes ${count(deleted, "service")} with all data`] : []),
    ...(revoked > 0 ? [`revokes the credentials of ${count(revoked, "binding")}`] : []),
  ];
  if (losses.length > 0) io.tell(`This ${listOf(losses)}. It cannot be undone.`.toUpperCase(), "alarm");
}

function fateOf(resource: Resource): "revoked" | "retained" | "deleted" {
  if (resource.kind.role === "binding") return "revoked";
  return isRetained(resource) ? "retained" : "deleted";
}
