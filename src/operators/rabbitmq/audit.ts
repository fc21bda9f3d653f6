import { svcat } from "../../base/advice.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { isTerminating, type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import type { AuditFinding } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { argumentsFor, labelFor, labelFrom } from "../shared/naming.ts";
import { containers, findAround } from "./contents.ts";
import { externalIdOf } from "./identity.ts";
import { queueKind } from "./kinds.ts";
import { deletionPolicyOf } from "./status.ts";

const queueIdOf = (object: KubeObject): string | undefined => externalIdOf({ kind: queueKind, object });

/** A queue's policy binds only its own object. Its vhost's, or another that declares it, can still delete it. */
export async function audit(reader: CachedReader, namespace: string | undefined): Promise<AuditFinding[]> {
  const retained = (visible(await reader.all(queueKind, namespace)) ?? [])
    .map((object): Subject => ({ kind: queueKind, object }))
    .filter((queue) => deletionPolicyOf(queue) === "retain");
  const findings = await inParallel(retained, async (queue) => {
    const twins = await findAround(
      queue.object,
      queueKind,
      [queueIdOf, queueIdOf(queue.object) ?? ""],
      reader,
    );
    const threats = [...twins, ...(await containers(queue, reader))];
    return threats
      .filter((other) => deletionPolicyOf(other) === "delete")
      .map((other) => findingFor(queue, other));
  });
  return findings.flat();
}

function findingFor(queue: Subject, threat: Subject): AuditFinding {
  const label = labelFrom(namespaceOf(queue.object), threat);
  const run = svcat("set", "deletion-policy", ...argumentsFor(threat), "retain");
  return {
    subject: labelFor(queue),
    cause: {
      code: "retention-undermined",
      summary: `it is retained, but ${label} is not, and deleting that or its namespace deletes the queue`,
      advice: [{ say: `Retain ${labelFor(threat)} too:`, run }],
      transient: !isTerminating(threat.object),
    },
  };
}
