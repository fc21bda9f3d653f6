import { type KubeObject, uidOf } from "../../../k8s/objects.ts";
import type { Forbidden } from "../../interface/reader.ts";
import { labelKey, specLabel } from "../labels.ts";

/**
 * The objects whose field may have one of these values: those labelled so, and those written without the
 * webhook, which have no label at all. The caller checks the field itself.
 */
export async function listByLabel(
  field: string,
  values: string[],
  list: (selector: string) => Promise<KubeObject[] | Forbidden>,
): Promise<KubeObject[] | Forbidden> {
  const selectors = [await specLabel(field, ...values), `!${labelKey(field)}`];
  const lists = await Promise.all(selectors.map(list));
  if (!lists.every((objects) => objects !== "forbidden")) return "forbidden";
  return [...new Map(lists.flat().map((object) => [uidOf(object), object])).values()];
}
