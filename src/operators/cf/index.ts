import { svcat } from "../../base/advice.ts";
import { defineOperator, type Operator } from "../operator.ts";
import { catalogFrom } from "../shared/catalog/source.ts";
import { type DefinitionWithCatalog, withPlans } from "../shared/catalog/with-plans.ts";
import { secretKeysOf } from "../shared/parameters/from-secrets.ts";
import { abandon, cautions } from "./abandon.ts";
import { adoption } from "./adoption/index.ts";
import { planNaming, provider } from "./catalog.ts";
import { checkDeletion, unfinishedDeletion } from "./deletion.ts";
import { dependents } from "./dependents.ts";
import { diagnose } from "./diagnosis.ts";
import { holding } from "./holding.ts";
import { cleanUp, details, identify, isBorrowed } from "./identity.ts";
import { bindingKind, clusterSpaceKind, instanceKind, spaceKind } from "./kinds.ts";
import { binding, provisioning } from "./provisioning.ts";
import { retrying } from "./retrying.ts";
import { facts, status } from "./status.ts";

const id = "cf";

const definition: DefinitionWithCatalog = {
  id,
  title: "cf-service-operator",
  kinds: [spaceKind, clusterSpaceKind, instanceKind, bindingKind],

  status,
  facts,
  details,
  dependents,
  diagnose,
  checkDeletion,
  unfinishedDeletion,
  identify,
  abandon,
  cautions,
  cleanUp,
  findService: async (orphan, session) => (await import("./orphans.ts")).findService(orphan, session),
  isBorrowed,
  holding,

  catalog: catalogFrom(id, provider),
  provisioning,
  binding,
  retention: {
    unsupported: "the Cloud Foundry operator has no way to keep a service when its object is deleted",
    advice: [{ say: "To move or keep a service, abandon its object, and adopt it later." }],
    adviceFor: (object) => [
      { say: "To move or keep it, let go of it now:", run: svcat("deprovision", ...object, "--abandon") },
      { say: "and take it back later:", run: svcat("adopt", ...object) },
    ],
  },
  adoption,
  retrying,
  rotation: {
    prepare: async (request, session) => (await import("./rotate-key.ts")).prepareRotation(request, session),
  },
  moving: { secretsNamedBy: ({ object }) => secretKeysOf(object).map(({ name }) => name) },
};

export const cloudFoundry: Operator = defineOperator(withPlans(definition, planNaming));
