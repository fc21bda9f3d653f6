import { objectAt, textAt, withoutBlanks } from "../../base/values.ts";
import { annotationOf, type KubeObject } from "../../k8s/objects.ts";
import type { Holding } from "../interface/holders.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import type { Identity } from "../interface/ledger.ts";

/** On an object that exists only so that ACK deletes an orphan: the UID of the orphan's record. */
export const purgeKey = "kubectl-svcat/purge";

const isIdentifier = /(?:^id|ID|Id|Identifier|URL|ARN|Name)$/;

function idsOf({ object }: Subject): Record<string, string> {
  const own = Object.entries(textFieldsAt(object, "status")).filter(([name]) => isIdentifier.test(name));
  return withoutBlanks({
    arn: textAt(object, "status.ackResourceMetadata.arn"),
    account: textAt(object, "status.ackResourceMetadata.ownerAccountID"),
    region: textAt(object, "status.ackResourceMetadata.region"),
    ...Object.fromEntries(own),
  });
}

export function externalIdOf(subject: Subject): string | undefined {
  return textAt(subject.object, "status.ackResourceMetadata.arn") ?? chiefId(subject.kind, idsOf(subject));
}

/** Some kinds have no ARN, and an ID such as `vpcID` instead. */
function chiefId({ kind }: ServiceKind, ids: Record<string, string>): string | undefined {
  const names = ["id", `${kind.toLowerCase()}id`];
  return ids.arn ?? Object.entries(ids).find(([name]) => names.includes(name.toLowerCase()))?.[1];
}

/** Longer texts are documents, such as a policy. */
const longestIdentifier = 2048;

export function textFieldsAt(object: KubeObject, path: string): Record<string, string> {
  const entries = Object.entries(objectAt(object, path) ?? {});
  return Object.fromEntries(
    entries.filter(
      (entry): entry is [string, string] =>
        typeof entry[1] === "string" && entry[1] !== "" && entry[1].length <= longestIdentifier,
    ),
  );
}

export async function identify(subject: Subject): Promise<Identity> {
  return { ids: idsOf(subject), costs: [] };
}

export function cleanUp(kind: string, { ids: { arn, account, region } }: Identity): string[] {
  const where = account && region ? `, in account ${account} and region ${region}` : "";
  return [`Delete ${arn ?? `the ${kind}`} with the AWS console or CLI${where}.`];
}

export const holding: Holding = {
  idOf: ({ ref, identity }) => chiefId(ref.kind, identity.ids),
  isPurging: ({ object }) => annotationOf(object, purgeKey) !== undefined,
};
