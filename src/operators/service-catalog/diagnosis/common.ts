import { inNamespace, kubectl } from "../../../base/advice.ts";
import { namespaceOf } from "../../../k8s/objects.ts";
import { retryAdvice } from "../../naming.ts";
import type { Cause, Resource, Status } from "../../operator.ts";

export function givenUp(resource: Resource, status: Status): Cause {
  return {
    code: "deletion-given-up",
    summary: "the controller has given up on the deletion",
    words: status.message,
    advice: [retryAdvice(resource, "Once the cause is mended, start it again:")],
  };
}

export function unreadableParameters({ object }: Resource, status: Status): Cause | undefined {
  if (status.reason !== "ErrorWithParameters") return undefined;
  return {
    code: "parameters-unreadable",
    summary: "its parameters cannot be read",
    words: status.message,
    advice: [
      {
        say: "Create or mend the Secret that it names in parametersFrom:",
        run: kubectl("get", "secrets", ...inNamespace(namespaceOf(object))),
      },
    ],
  };
}
