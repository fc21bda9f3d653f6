// The operator's own way, for a user who may not read the space's credentials.

import { inNamespace, svcat } from "../../../base/advice.ts";
import { formatDuration, second } from "../../../base/duration.ts";
import { Failure } from "../../../base/errors.ts";
import type { Reporter } from "../../../base/reporter.ts";
import { annotationOf } from "../../../k8s/objects.ts";
import type { AdoptionProcedure } from "../../interface/adoption.ts";
import type { Subject } from "../../interface/kinds.ts";
import { patchAnnotations, type Step } from "../../interface/steps.ts";
import { annotations } from "../keys.ts";
import { bindingKind } from "../kinds.ts";
import { isAdoptingByName, reportedGuid, status } from "../status.ts";
import { isGated, sourcesWithoutGate } from "./gate.ts";
import { adoptionBy, type Request } from "./procedure.ts";

/** An operator that has crashed stays down for as long as the object is there. */
const silenceLimit = 15 * second;

const askAnAdmin = {
  say: "Someone who may read the space's Secret can adopt it by its GUID, with the same command.",
};

export function adoptByName(request: Request, guid: string, reporter: Reporter): AdoptionProcedure {
  const { ref, lost } = request;
  const { name = lost.ref.name } = lost.identity.ids;
  if (ref.name !== name) {
    const from = ["--from-namespace", lost.ref.namespace ?? "", ...inNamespace(ref.namespace)];
    const run = svcat("adopt", `${ref.kind.noun}/${lost.ref.name}`, "--name", name, ...from);
    throw new Failure(
      `without the space's credentials it is adopted by name, and in Cloud Foundry it is called ${name}`,
      { advice: [{ say: "Adopt it under that name:", run }] },
    );
  }
  reporter.warn(
    `you may not read the space's credentials, so the operator is left to find ${name} by its name`,
    [askAnAdmin],
    risksOf(request),
  );

  let silentSince: number | undefined;
  const claim = (subject: Subject, { now }: { now: number }): Step | undefined => {
    const { kind, object } = subject;
    const refuse = (reason: string): Step => ({ action: "refuse", reason, advice: [askAnAdmin] });
    if (isGated(object))
      return refuse("an adoption by GUID was begun, and finishing it takes the space's credentials");
    if (!isAdoptingByName(object)) return undefined;
    // From here on the annotation only does harm.
    if (reportedGuid(subject) !== undefined) {
      return patchAnnotations(kind, object, "remove the adoption annotation", {
        [annotations.adopt]: undefined,
      });
    }
    const { reason, message = reason, unseen } = status(subject);
    if (reason.endsWith("Failed") || /found multiple/.test(message))
      return refuse(`the operator could not adopt it by name: ${message}`);
    if (!unseen && reason !== "FirstSeen") return undefined;
    silentSince ??= now;
    const left = silentSince + silenceLimit - now;
    return left > 0
      ? { action: "wait", for: "the operator to find it", atMost: left }
      : refuse(`the operator has not found it in ${formatDuration(silenceLimit)}, and may have crashed`);
  };
  const sources = sourcesWithoutGate(lost.manifest);
  let isOwn = false;
  return adoptionBy(
    {
      guid,
      spec: { parametersFrom: sources.length > 0 ? sources : undefined },
      annotations: { [annotations.adopt]: "adopt" },
      // The operator overwrites the hash of a key's parameters, so the other annotation would rotate it at once.
      restores: [annotations.rotateOnInstance],
      claim(subject, reader) {
        isOwn ||= isAdoptingByName(subject.object);
        return claim(subject, reader);
      },
      mayUndo: () => isOwn,
    },
    request,
  );
}

function risksOf({ ref, lost }: Request): string[] {
  const isBinding = ref.kind === bindingKind;
  const rotates = annotationOf(lost.manifest, annotations.rotateOnParameters) === "true";
  return [
    "If it is gone, the operator crashes, or takes someone else's that has the name.",
    isBinding
      ? "That one's credentials would be written to the Secret."
      : 'The broker gets an update with the parameters "owner" and "parameter-hash", and may refuse it.',
    ...(rotates
      ? [`The binding loses ${annotations.rotateOnParameters}, which would revoke its credentials.`]
      : []),
  ];
}
