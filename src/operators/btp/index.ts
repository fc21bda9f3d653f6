import { defineOperator, type Operator } from "../operator.ts";
import { bindingOf, noCatalog } from "../shared/drafting.ts";
import { abandon, cautions, checkDeletion } from "./abandon.ts";
import { adoption } from "./adoption.ts";
import { dependents, diagnose } from "./diagnosis.ts";
import { holding } from "./holding.ts";
import { cleanUp, details, identify } from "./identity.ts";
import { bindingKind, instanceKind, preventDeletion } from "./kinds.ts";
import { provisioning, whereListed } from "./provisioning.ts";
import { retrying } from "./retrying.ts";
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
  checkDeletion,
  identify: async (resource) => identify(resource),
  abandon,
  cautions: async (resource) => cautions(resource),
  cleanUp,
  holding,

  catalog: noCatalog("the BTP operator", whereListed),
  provisioning,
  binding: bindingOf(bindingKind),
  retention: {
    unsupported: "the BTP operator has no way to keep a service when its object is deleted",
    advice: [
      { say: `To have every deletion of an instance rejected, annotate it with ${preventDeletion}=true.` },
    ],
  },
  adoption,
  retrying,
});
