// Why an operation fails. The operator drops the broker's words, so Cloud Foundry is asked for them where it can be.

import { type Advice, cf, svcat } from "../../base/advice.ts";
import { annotationOf, isTerminating } from "../../k8s/objects.ts";
import { adoptedKey } from "../interface/adoption.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { mendAsReported } from "../shared/causes.ts";
import { refined } from "../shared/known-errors.ts";
import { argumentsFor, retryAdvice } from "../shared/naming.ts";
import { knownErrors } from "./errors.ts";
import { failedOperation, hiddenFailure } from "./hidden-failures.ts";
import { annotations } from "./keys.ts";
import { cloudFoundryName, instanceKind } from "./kinds.ts";
import { failuresCounted, outOfRetries, reportedGuid, status } from "./status.ts";

/** How Cloud Foundry answers an update of a service whose creation has failed. */
const neverCreated = /CF-ServiceInstanceNotFound/;

export async function failure(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { kind, object } = resource;
  const { phase, reason, message } = status(resource);
  if (phase === "working") return repeatedFailure(resource, reader);

  const isCounted = reason === outOfRetries || (message === undefined && failuresCounted(object) > 0);
  const failing = keepsFailing(resource, message, [mendAsReported]);
  const known = refined(failing, knownErrors);
  if (known.summary !== failing.summary || kind !== instanceKind) return known;

  const failed = await failedOperation(resource, reader);
  const isCreation = failed ? failed.type === "create" : neverCreated.test(message ?? "") || undefined;
  const recreate = recreation(resource, isCreation);
  const remedies = [...(isCounted && !failed ? [lookUpAdvice(resource)] : []), ...recreate];
  if (reason === outOfRetries) {
    return {
      code: "retries-exhausted",
      summary: "the operator has reached its retry limit",
      words: failed?.description,
      advice: [...remedies, retryAdvice(resource, "Once the cause is mended, grant a new budget:")],
    };
  }
  const words = failed?.description ?? message;
  if (isCreation && recreate.length > 0) {
    const summary = "its creation has failed, and the operator only sends updates, which cannot mend that";
    return { code: "operation-failing", summary, words, advice: remedies };
  }
  return keepsFailing(resource, words, isCounted && remedies.length > 0 ? remedies : [mendAsReported]);
}

function keepsFailing({ object }: Subject, words: string | undefined, advice: Advice[]): Cause {
  const what = isTerminating(object) ? "deletion" : "operation";
  return {
    code: `${what}-failing`,
    summary: `the ${what} fails, and the operator keeps trying`,
    words,
    advice,
  };
}

async function repeatedFailure(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const failed = await hiddenFailure(resource, reader);
  if (failed === undefined) return undefined;
  if (failed !== "suspected") return keepsFailing(resource, failed.description, [mendAsReported]);
  const say =
    "Unless something held the first call back, that is a repeat. The broker's message is in Cloud Foundry.";
  return {
    ...keepsFailing(resource, undefined, [
      { say },
      ...(resource.kind === instanceKind ? [lookUpAdvice(resource)] : []),
    ]),
    summary:
      "it seems to keep failing: the operator's last call to Cloud Foundry came well after the request",
  };
}

function lookUpAdvice({ object }: Subject): Advice {
  return {
    say: "The operator drops the message. Cloud Foundry has it, unless the request was rejected outright:",
    run: cf("service", cloudFoundryName(object)),
  };
}

/** `isCreation` is undefined when it is not known which operation has failed. */
function recreation(resource: Subject, isCreation: boolean | undefined): Advice[] {
  const { object } = resource;
  const mayExist = isCreation ?? reportedGuid(resource) !== undefined;
  const isSettled = [annotations.recreate, adoptedKey].some((key) => annotationOf(object, key) === "true");
  if (!mayExist || isSettled || isTerminating(object)) return [];
  const start = isCreation ? "Only" : 'If it says "create failed", only';
  return [
    {
      say: `${start} a new service helps. To have the operator delete it and start again:`,
      run: svcat("set", "retry-policy", ...argumentsFor(resource), "--recreate"),
    },
  ];
}
