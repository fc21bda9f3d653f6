import { inNamespace, svcat } from "../../../base/advice.ts";
import { namespaceOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { Status } from "../../interface/status.ts";
import { retryAdvice } from "../../shared/naming.ts";

export function givenUp(resource: Subject, status: Status): Cause {
  const isInstance = resource.kind.role === "instance";
  const say = `Once the cause is mended, start it again${isInstance ? ", which deletes its data" : ""}:`;
  return {
    code: "deletion-given-up",
    summary: "the controller has given up on the deletion",
    words: status.message,
    advice: [retryAdvice(resource, say)],
    destroys: isInstance ? resource : undefined,
  };
}

export function unresolved({ kind, object }: Subject, status: Status): Cause | undefined {
  const isUnresolved = /^References(Nonexistent|Deleted)Service(Class|Plan)$/.test(status.reason);
  if (!isUnresolved || status.phase !== "retrying") return undefined;
  const whose = kind.role === "binding" ? "its instance's" : "its";
  return {
    code: "unknown-class-or-plan",
    summary: `${whose} class or plan is unknown, ambiguous or withdrawn`,
    words: status.message,
    advice: [
      { say: "See what is on offer:", run: svcat("marketplace", ...inNamespace(namespaceOf(object))) },
    ],
  };
}
