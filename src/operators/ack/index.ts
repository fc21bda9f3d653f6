import { textAt } from "../../base/values.ts";
import { workloadKinds } from "../../k8s/workloads.ts";
import type { Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { defineOperator, type Operator } from "../operator.ts";
import { prepare } from "./adoption.ts";
import { diagnose } from "./diagnosis.ts";
import { cleanUp, externalIdOf, holding, identify } from "./identity.ts";
import { kinds } from "./kinds.ts";
import { preparePurge } from "./purge.ts";
import { abandon, cautions, serviceState, verifyDeletion } from "./removal.ts";
import {
  checkDeletion,
  deletionPolicyOf,
  describeDeletion,
  mayOutliveDeletion,
  retention,
} from "./retention.ts";
import { retrying } from "./retrying.ts";
import { status } from "./status.ts";

async function details(subject: Subject, reader: CachedReader): Promise<[string, string][]> {
  const [account, region] = ["ownerAccountID", "region"].map((field) =>
    textAt(subject.object, `status.ackResourceMetadata.${field}`),
  );
  const place: [string, string][] = account && region ? [["AWS account", `${account} (${region})`]] : [];
  return [...place, ["On deletion", await describeDeletion(subject, reader)]];
}

export const ack: Operator = defineOperator({
  id: "ack",
  title: "ACK",
  kinds,
  reads: [workloadKinds.deployment],

  status,
  facts: (subject) => ({ externalId: externalIdOf(subject), deletionPolicy: deletionPolicyOf(subject) }),
  details,
  diagnose,
  checkDeletion,
  mayOutliveDeletion,
  serviceState,
  verifyDeletion,
  abandon,
  cautions,
  identify,
  cleanUp,
  holding,

  retention,
  adoption: { roles: ["instance"], prepare, preparePurge },
  retrying,
});
