import { type Advice, inNamespace, svcat } from "../../../base/advice.ts";
import { listOf } from "../../../base/words.ts";
import { annotationOf, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { CachedReader } from "../../interface/reader.ts";
import { labelsFor, removalOf } from "../../shared/naming.ts";
import { externalIdOf } from "../identity.ts";
import { status } from "../status.ts";
import { bindingKeys, instanceIdOf, instanceLabelOf, instanceOf, partRefsOf } from "./stored.ts";

export function bindAgain({ object }: Subject): Advice {
  const names = [
    "--name",
    nameOf(object),
    "--secret-name",
    annotationOf(object, bindingKeys.secretName) ?? "",
  ];
  return {
    say: "Binding it again puts back what is missing:",
    run: svcat("bind", instanceLabelOf(object) ?? "", ...names, ...inNamespace(namespaceOf(object))),
  };
}

/** What the User's own status does not show. */
export async function diagnoseBinding(binding: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const ref = instanceOf(binding.object);
  if (ref === undefined) return undefined;
  const refs = partRefsOf(binding.object);
  const [instance, ...found] = await Promise.all([ref, ...refs].map((each) => reader.find(each)));
  const isBound =
    instance === "forbidden" ||
    (instance !== undefined &&
      externalIdOf({ kind: ref.kind, object: instance }) === instanceIdOf(binding.object));
  if (!isBound) {
    return {
      code: "instance-missing",
      summary: `the ${instanceLabelOf(binding.object)} that it was made for is gone, and its login keeps its rights to that name`,
      advice: [{ say: "If nothing needs it any more, revoke it:", run: svcat(...removalOf(binding)) }],
    };
  }

  const missing = refs.filter((_, index) => found[index] === undefined);
  if (missing.length > 0) {
    const labels = listOf(missing.map(({ kind, name }) => `${kind.noun}/${name}`));
    return { code: "binding-incomplete", summary: `it lacks ${labels}`, advice: [bindAgain(binding)] };
  }
  const blockedBy = refs
    .flatMap(({ kind }, index) => {
      const object = found[index];
      return typeof object === "object" ? [{ kind, object }] : [];
    })
    .filter((part) => status(part).phase !== "ready");
  if (blockedBy.length === 0) return undefined;
  return {
    code: "parts-not-ready",
    summary: `it waits for ${labelsFor(blockedBy)}`,
    advice: [],
    transient: true,
    blockedBy,
  };
}
