// For an operator that has never been run against these commands: each change is refused with its own procedure.

import { type Advice, kubectl } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { OperatorDefinition } from "../operator.ts";
import { argumentsFor } from "./naming.ts";
import { kubectlOn } from "./objects.ts";

export interface OwnProcedures {
  /** `KEY=VALUE`: the annotation under which a deletion leaves the resource. */
  keep: string;
  /** The rest are sentences. What can still destroy a resource that is kept: */
  caution: string;
  adopt: string;
  retry: string;
}

/** `object` is the words that name it, which kubectl takes too. */
function annotate({ keep }: OwnProcedures, object: string[]): Advice {
  return {
    say: "To keep the resource when the object is deleted:",
    run: kubectl("annotate", "--overwrite", ...object, keep),
  };
}

export function keepAdvice(procedures: OwnProcedures, subject: Subject): Advice[] {
  return [annotate(procedures, argumentsFor(subject)), { say: procedures.caution }];
}

function deleteAdvice(subject: Subject, say: string): Advice[] {
  return isTerminating(subject.object) ? [] : [{ say, run: kubectlOn(subject, "delete", "--wait=false") }];
}

export function readOnly(title: string, procedures: OwnProcedures): Partial<OperatorDefinition> {
  const unsupported = `the objects of ${title} are only read here, and never changed`;
  return {
    isReadOnly: true,
    async checkDeletion(subject) {
      const advice = [
        ...keepAdvice(procedures, subject),
        ...deleteAdvice(subject, "To delete the object, and with it a resource that is not kept:"),
      ];
      throw new Failure(unsupported, { advice });
    },
    abandon: (subject) => ({
      action: "refuse",
      reason: unsupported,
      advice: [...keepAdvice(procedures, subject), ...deleteAdvice(subject, "Then delete the object:")],
    }),
    retention: {
      unsupported,
      advice: [
        {
          say: `The annotation ${procedures.keep} keeps a resource; remove it to have the resource deleted.`,
        },
      ],
      adviceFor: (object) => [annotate(procedures, object), { say: procedures.caution }],
    },
    adoption: { unsupported, advice: [{ say: procedures.adopt }] },
    retrying: { unsupported, advice: [{ say: procedures.retry }] },
  };
}
