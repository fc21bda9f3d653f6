import type { Advice } from "../../base/advice.ts";
import { annotationOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { kubectlOn } from "../shared/objects.ts";
import { instanceKind } from "./kinds.ts";

export const preventDeletion = "services.cloud.sap.com/preventDeletion";

export const protection = `it is protected by the annotation ${preventDeletion}`;

/** The operator's webhook then rejects every DELETE of the instance. */
export function isProtected({ kind, object }: Subject): boolean {
  return kind === instanceKind && annotationOf(object, preventDeletion)?.toLowerCase() === "true";
}

export function liftProtection(subject: Subject): Advice {
  return {
    say: "If it really is to go, lift the protection first:",
    run: kubectlOn(subject, "annotate", `${preventDeletion}-`),
  };
}
