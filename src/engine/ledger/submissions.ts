import { textAt } from "../../base/values.ts";
import type { Cluster } from "../../k8s/cluster.ts";
import { NotInstalled, unlessForbidden } from "../../k8s/errors.ts";
import {
  apiVersionOf,
  isTerminating,
  type Kind,
  type KubeObject,
  nameOf,
  qualifiedPlural,
  uidOf,
} from "../../k8s/objects.ts";
import { type ParsedRecord, readRecord, writeRecord } from "./format.ts";
import type { LedgerRecord } from "./record.ts";
import type { StoredRecord } from "./record-store.ts";

// Whoever may not write the ledger submits a record: an object that they may create, and neither read nor
// change. docs/access.md says why it is a resource of its own, and what a submitter can and cannot do.

export const submissionKind: Kind = {
  group: "ledger.kubectl-svcat",
  version: "v1",
  kind: "SubmittedRecord",
  plural: "submittedrecords",
  namespaced: false,
};

/** Closing a submitted record moves it into a ConfigMap, so it must fit one. */
const largestSubmission = 1_000_000;

export const submissionDefinition: KubeObject = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: qualifiedPlural(submissionKind) },
  spec: {
    group: submissionKind.group,
    scope: "Cluster",
    names: { kind: submissionKind.kind, plural: submissionKind.plural },
    versions: [
      {
        name: submissionKind.version,
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: "object",
            description: "A ledger record from someone who may not write the ledger of kubectl svcat.",
            required: ["record"],
            properties: { record: { type: "string", maxLength: largestSubmission } },
          },
        },
      },
    ],
  },
};

/** Its `uid` is the submission's own, which the server chose. It never changes, so its `version` is its name. */
export type Submission = StoredRecord & {
  /** By the server's clock. */
  submittedAt: string;
};

export interface Submissions {
  /** False where the definition is not installed. */
  areAccepted(): Promise<boolean>;
  add(record: LedgerRecord): Promise<void>;
  /** Oldest first. Undefined when the user may not list them. */
  all(): Promise<Submission[] | undefined>;
  remove(submission: StoredRecord): Promise<void>;
}

export function submissionsIn(cluster: Cluster): Submissions {
  // Without this question, a resource that is not installed would look forbidden.
  const areAccepted = async (): Promise<boolean> =>
    (await cluster.servedApis()).has(apiVersionOf(submissionKind));

  return {
    areAccepted,
    add: async (record) => {
      // The server picks the name, so nobody can take it beforehand.
      const metadata = { generateName: `${record.uid}-` };
      await cluster.create(submissionKind, { metadata, record: writeRecord(record) });
    },
    all: async () => {
      if (!(await areAccepted())) return [];
      try {
        const all = await unlessForbidden(cluster.collect(submissionKind, {}, readSubmission), undefined);
        return all?.sort((one, other) => one.submittedAt.localeCompare(other.submittedAt));
      } catch (error) {
        if (error instanceof NotInstalled) return [];
        throw error;
      }
    },
    remove: async ({ version, uid }) => {
      await cluster.delete({ kind: submissionKind, name: version }, { uid });
    },
  };
}

function readSubmission(object: KubeObject): Submission | undefined {
  // A submitter's finalizer must not keep a closed record open.
  if (isTerminating(object)) return undefined;
  return {
    ...checkSize(readRecord(textAt(object, "record") ?? "")),
    origin: "submission",
    place: `${submissionKind.kind} ${nameOf(object)}`,
    // Its submitter could have named it after someone's orphan.
    name: uidOf(object),
    uid: uidOf(object),
    version: nameOf(object),
    submittedAt: textAt(object, "metadata.creationTimestamp") ?? "",
  };
}

function checkSize(parsed: ParsedRecord): ParsedRecord {
  const fits = "problem" in parsed || Buffer.byteLength(writeRecord(parsed.record)) <= largestSubmission;
  return fits ? parsed : { problem: "it is too large for a ConfigMap" };
}
