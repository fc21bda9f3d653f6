import { defineOperator, type Operator } from "../operator.ts";
import { catalogFrom } from "../shared/catalog/source.ts";
import { type DefinitionWithCatalog, withPlans } from "../shared/catalog/with-plans.ts";
import { creatorFromUserInfo } from "../shared/creator.ts";
import { abandon, cautions } from "./abandon.ts";
import { auditAccess, mayOutliveDeletion } from "./access.ts";
import { adoption } from "./adoption/index.ts";
import { planNaming, provider } from "./catalog.ts";
import { checkDeletion, deletedWith, unfinishedDeletion } from "./deletion.ts";
import { diagnose } from "./diagnosis/index.ts";
import { holding } from "./holding.ts";
import { cleanUp, details, identify } from "./identity.ts";
import { bindingKind, instanceKind } from "./kinds.ts";
import { preventDeletion } from "./protection.ts";
import { binding, provisioning } from "./provisioning.ts";
import { recheck } from "./recheck.ts";
import { dependents } from "./references.ts";
import { retrying } from "./retrying.ts";
import { rotatedOutCopies } from "./rotated-out.ts";
import { rotation } from "./rotation.ts";
import { facts, status } from "./status.ts";

const id = "btp";

const definition: DefinitionWithCatalog = {
  id,
  title: "sap-btp-service-operator",
  kinds: [instanceKind, bindingKind],

  status,
  facts,
  creatorOf: creatorFromUserInfo,
  details,
  dependents,
  diagnose,
  audit: auditAccess,
  checkDeletion,
  deletedWith,
  recheck,
  mayOutliveDeletion,
  unfinishedDeletion,
  identify,
  abandon,
  abandonedWith: rotatedOutCopies,
  cautions,
  cleanUp,
  findService: async (orphan, session) => (await import("./orphans.ts")).findService(orphan, session),
  holding,

  catalog: catalogFrom(id, provider),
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
  rotation,
  moving: {
    unsupported: "Service Manager ties a service to the namespace that made it",
    advice: [
      { say: "Leave the instance there, and bind it from the other namespace with --instance-namespace." },
    ],
  },
};

export const btp: Operator = defineOperator(withPlans(definition, planNaming));
