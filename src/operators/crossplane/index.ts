import { defineOperator, type Operator } from "../operator.ts";
import { abandon, cautions, pause } from "./abandon.ts";
import { prepareAdoption } from "./adoption/adopt.ts";
import { preparePurge } from "./adoption/purge.ts";
import { checkDeletion, deletedWith, verifyDeletion } from "./deletion.ts";
import { details, tree } from "./describe.ts";
import { audit } from "./diagnosis/controller.ts";
import { diagnose } from "./diagnosis/index.ts";
import { cleanUp, facts, holding, identify, isPartOf } from "./identity.ts";
import { kinds, providerKind, usageKinds } from "./kinds.ts";
import { retention } from "./retention.ts";
import { retrying } from "./retrying.ts";
import { status } from "./status.ts";
import { ownersOf, partsOf } from "./tree.ts";

export const crossplane: Operator = defineOperator({
  id: "crossplane",
  title: "Crossplane",
  kinds,
  reads: [providerKind, ...usageKinds],

  status,
  facts,
  details,
  tree,
  diagnose,
  audit,
  checkDeletion,
  verifyDeletion,
  parts: partsOf,
  ownersOf,
  deletedWith,
  identify,
  pause,
  abandon,
  abandonedWith: partsOf,
  cautions,
  cleanUp,
  holding,

  binding: {
    unsupported: "Crossplane has no bindings",
    advice: [{ say: "A resource writes its credentials to the Secret in spec.writeConnectionSecretToRef." }],
  },
  retention,
  adoption: { roles: ["instance"], isPartOf, prepare: prepareAdoption, purge: { prepare: preparePurge } },
  retrying,
});
