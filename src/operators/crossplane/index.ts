import { defineOperator, type Operator } from "../operator.ts";
import { type DefinitionWithCatalog, withPlans } from "../shared/catalog/with-plans.ts";
import { abandon, cautions, pause } from "./abandon.ts";
import { prepareAdoption } from "./adoption/adopt.ts";
import { preparePurge } from "./adoption/purge.ts";
import { naming, provisioning } from "./catalog/provisioning.ts";
import { withBindingsFolded } from "./catalog/resolving.ts";
import { settings } from "./catalog/settings.ts";
import { catalog } from "./catalog/source.ts";
import { checkDeletion, deletedWith, verifyDeletion } from "./deletion.ts";
import { details, tree } from "./describe.ts";
import { audit } from "./diagnosis/controller.ts";
import { diagnose } from "./diagnosis/index.ts";
import { cleanUp, facts, holding, identify, isPartOf } from "./identity.ts";
import { kinds, operatorId, providerKind, usageKinds } from "./kinds.ts";
import { retention } from "./retention.ts";
import { retrying } from "./retrying.ts";
import { status } from "./status.ts";
import { ownersOf, partsOf, tolerant } from "./tree.ts";

const definition: DefinitionWithCatalog = {
  id: operatorId,
  title: "Crossplane",
  kinds,
  reads: [providerKind, ...usageKinds],

  status,
  facts,
  details: (subject, reader) => details(subject, tolerant(reader)),
  tree: (subject, reader) => tree(subject, tolerant(reader)),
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

  catalog,
  settings,
  brokers: {
    unsupported: "Crossplane has no brokers",
    advice: [{ say: "Its catalog is the cluster's definitions and Compositions, and is always current." }],
  },
  provisioning,
  binding: {
    unsupported: "Crossplane has no bindings",
    advice: [{ say: "A resource writes its credentials to the Secret in spec.writeConnectionSecretToRef." }],
  },
  retention,
  adoption: { roles: ["instance"], isPartOf, prepare: prepareAdoption, preparePurge },
  retrying,
};

const planned = withPlans(definition, naming);

export const crossplane: Operator = defineOperator({
  ...planned,
  // A managed resource has no plan to look up.
  facts: (subject) => (subject.kind.isComposite ? planned.facts(subject) : facts(subject)),
  identify: (subject, reader) =>
    ((subject.kind.isComposite && planned.identify) || identify)(subject, reader),
  resolving: withBindingsFolded(planned.resolving),
});
