// Behind two gates the operator is given the ID. Behind the second alone it checks that ID, and then reads the
// service's tags and state, which it does only in a search by name. Neither lets it create or update anything.

import type { Reporter } from "../../../base/reporter.ts";
import { objectAt, objectsAt, textAt, valueAt } from "../../../base/values.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import { holdsOwnFinalizer, type Subject } from "../../interface/kinds.ts";
import type { Step } from "../../interface/steps.ts";
import { labelFor } from "../../shared/naming.ts";
import { deletionMayRepeat } from "../abandon.ts";
import { namedAccessSecretOf } from "../api/credentials.ts";
import {
  awaitsSharing,
  generationOf,
  isNotFound,
  isUsable,
  lastReasonOf,
  observedGenerationOf,
  runningOperation,
  statusStep,
} from "../conditions.ts";
import { serviceIdOf } from "../service-id.ts";
import {
  gatedName,
  hasParametersGate,
  isGatedName,
  parametersGate,
  ungatedName,
  withoutGates,
} from "./gates.ts";
import { type GatedAdoption, type Outcome, specStep, statusFor, waitForLookup } from "./steps.ts";

/** As fields of the status. With no ID, which a creation that never answered leaves, only the name can tell. */
type Known = { instanceID: string | undefined; subaccountID: string | undefined };

export function instanceAdoption(manifest: KubeObject, known: Known, reporter: Reporter): GatedAdoption {
  const { instanceID: id } = known;
  const warnings = new Set<string>();
  const warnOnce = (warning: string | undefined): void => {
    if (warning === undefined || warnings.has(warning)) return;
    warnings.add(warning);
    reporter.warn(warning);
  };
  return {
    gates: {
      btpAccessCredentialsSecret: gatedName(namedAccessSecretOf(manifest)),
      parametersFrom: [...objectsAt(manifest, "spec.parametersFrom"), parametersGate],
      // It would make every pass an update.
      watchParametersFromChanges: undefined,
    },
    async next(subject, { now }) {
      const { object } = subject;
      if (!hasParametersGate(object)) return undefined;
      if (isNotFound(object)) return "missing";
      // The operator writes this hash after its search by name, whatever it found.
      if (textAt(object, "status.hashedSpec") === undefined) return lookUp(subject, known);

      const found = serviceIdOf(subject);
      if (id !== undefined && found !== id) {
        warnOnce(
          `Service Manager has the service of ${labelFor(subject)} under other names, so the operator cannot read its state or tags`,
        );
        return statusStep(subject, "give the operator the ID", {
          ...statusFor({}, settled(object), now),
          instanceID: id,
          tags: undefined,
        });
      }
      if (found === undefined || runningOperation(object) === "delete") return "missing";
      if (runningOperation(object) !== undefined || awaitsSharing(object))
        return { action: "wait", for: "Service Manager to finish an operation on it" };
      if (isUsable(object) && observedGenerationOf(object) !== generationOf(object) + 1) {
        warnOnce(inheritedFailure(subject));
        return statusStep(subject, "mark it as ready", statusFor(object, settled(object), now));
      }
      return specStep(subject, "open the last gate", {
        ...withoutGates(objectAt(object, "spec") ?? {}),
        watchParametersFromChanges: valueAt(manifest, "spec.watchParametersFromChanges"),
      });
    },
  };
}

function lookUp(subject: Subject, known: Known): Step {
  const { object } = subject;
  const access = namedAccessSecretOf(object);
  if (isGatedName(access)) {
    // The operator sends no update for an instance that is not ready.
    return serviceIdOf(subject) === known.instanceID
      ? specStep(subject, "open the first gate", { btpAccessCredentialsSecret: ungatedName(access) })
      : statusStep(subject, "give the operator the ID", { ...known, ready: "False" });
  }
  // The finalizer comes only once Service Manager has answered for the ID.
  return holdsOwnFinalizer(subject) && serviceIdOf(subject) !== undefined
    ? statusStep(subject, "have the operator read the service", { instanceID: undefined })
    : waitForLookup(object);
}

/** Of the generation that opening the last gate makes, so that the operator sees no change to send. */
function settled(instance: KubeObject): Outcome {
  return {
    isUsable: true,
    hasSucceeded: true,
    reason: "Adopted",
    observedGeneration: generationOf(instance) + 1,
  };
}

function inheritedFailure(subject: Subject): string | undefined {
  const reason = lastReasonOf(subject.object);
  if (reason === "DeleteFailed") return deletionMayRepeat(subject);
  return reason === "UpdateFailed"
    ? `the last update of ${labelFor(subject)} failed, so its spec may ask for more than is in force`
    : undefined;
}
