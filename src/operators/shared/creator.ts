import { numberAt, textAt } from "../../base/values.ts";
import type { Subject } from "../interface/kinds.ts";

/** The webhook writes `spec.userInfo` anew with each change of the spec, a controller's included. */
export function creatorFromUserInfo({ object }: Subject): string | undefined {
  return numberAt(object, "metadata.generation") === 1 ? textAt(object, "spec.userInfo.username") : undefined;
}
