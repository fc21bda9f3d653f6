import { defineOperator, type Operator } from "../operator.ts";
import { noCatalog } from "../shared/drafting.ts";
import { abandon, cautions } from "./abandon.ts";
import { auditAccess, mayOutliveDeletion, recheck } from "./access.ts";
import { adoption } from "./adoption/index.ts";
import { checkDeletion, deletedWith } from "./deletion.ts";
import { diagnose } from "./diagnosis/index.ts";
import { holding } from "./holding.ts";
import { cleanUp, details, identify } from "./identity.ts";
import { bindingKind, dependents, instanceKind } from "./kinds.ts";
import { preventDeletion } from "./protection.ts";
import { binding, provisioning, whereListed } from "./provisioning.ts";
import { retrying } from "./retrying.ts";
import { rotatedOutCopies } from "./rotation.ts";
import { facts, status } from "./status.ts";

export const btp: Operator = defineOperator({
  id: "btp",
  title: "sap-btp-service-operator",
  kinds: [instanceKind, bindingKind],

  status,
  facts,
  details: async (resource) => details(resource),
  dependents,
  diagnose,
  audit: auditAccess,
  checkDeletion,
  deletedWith,
  recheck,
  mayOutliveDeletion,
  identify: async (resource) => identify(resource),
  abandon,
  abandonedWith: rotatedOutCopies,
  cautions: async (resource) => cautions(resource),
  cleanUp,
  findService: async (orphan, session) => (await import("./orphans.ts")).findService(orphan, session),
  holding,

  catalog: noCatalog("the BTP operator", whereListed),
  provisioning,
  binding,
  retention: {
    unsupported: "the BTP operator has no way to keep a service when its object is deleted",
    advice: [
      { say: `To have every deletion of an instance rejected, annotate it with ${preventDeletion}=true.` },
    ],
  },
  adoption,
  retrying,
});
