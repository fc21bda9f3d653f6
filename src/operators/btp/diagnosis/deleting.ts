import { textAt } from "../../../base/values.ts";
import { isTerminating, type KubeObject, refOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { deletionUnderWay, mendAsReported } from "../../shared/causes.ts";
import { abandonAdvice, unbindAndDestroy } from "../../shared/deletion-advice.ts";
import { refined } from "../../shared/known-errors.ts";
import { runningOperation } from "../conditions.ts";
import { bindingKind, instanceKind } from "../kinds.ts";
import { dependents } from "../references.ts";
import { status } from "../status.ts";
import { knownErrors } from "./errors.ts";
import { noAccess } from "./failure.ts";

export async function troubleDeleting(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { kind, object } = resource;
  const { phase, reason, message: words } = status(resource);
  if (reason === "Failed") return { ...(await noAccess(resource, reader)), words };
  if (reason === "CreateFailed") {
    return {
      code: "operator-backing-off",
      summary: "after a failed creation the operator ignores the object, even its deletion, for up to 3h",
      words,
      advice: [{ say: "Wait, or restart the operator, which forgets the delay." }],
      transient: true,
    };
  }
  if (phase !== "retrying") {
    return runningOperation(object) === "delete" ? deletionUnderWay("Service Manager") : undefined;
  }
  const found = await dependents(refOf(kind, object), reader);
  const bindings = visible(found) ?? [];
  if (bindings.length === 0) {
    const failing = {
      code: "deletion-failing",
      summary: "the deletion fails, and the operator keeps trying",
      words,
      advice: [mendAsReported],
    };
    const isBound = kind === instanceKind && /binding/i.test(words ?? "");
    if (!isBound) return refined(failing, knownErrors);
    const seesAll = (await reader.all(bindingKind, undefined)) !== "forbidden";
    return { ...failing, ...boundElsewhere(object, seesAll), destroys: resource };
  }
  const live = bindings.filter((binding) => !isTerminating(binding.object));
  return {
    code: "bindings-remain",
    summary: "the deletion fails, and it still has bindings",
    words,
    advice: live.length === 0 ? [] : [abandonAdvice(resource), ...live.slice(0, 5).map(unbindAndDestroy)],
    blockedBy: bindings,
    destroys: resource,
  };
}

/** Made in the cockpit or by another cluster, or abandoned here. */
function boundElsewhere(instance: KubeObject, seesAll: boolean): Pick<Cause, "summary" | "advice"> {
  const id = textAt(instance, "status.instanceID") ?? "with this name";
  const where = seesAll ? "only in Service Manager" : "only in Service Manager, or where you may not look";
  return {
    summary: `it has a binding that exists ${where}`,
    advice: [
      {
        say: `Find the bindings of instance ${id} in the BTP cockpit, or with \`btp list services/binding\`, and see who uses them.`,
      },
      {
        say: "Delete them there, or with `btp delete services/binding`. The operator then deletes the service and all its data.",
      },
    ],
  };
}
