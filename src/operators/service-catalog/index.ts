import { defineOperator, type Operator } from "../operator.ts";
import { creatorFromUserInfo } from "../shared/creator.ts";
import { cautionsFor, nextAbandonStep } from "./abandon.ts";
import { adoption } from "./adoption/index.ts";
import { auditCatalog } from "./catalog/audit.ts";
import { brokers, catalog, settings } from "./catalog/index.ts";
import { cleanUp } from "./clean-up.ts";
import { dependentsOf } from "./dependents.ts";
import { detailsOf } from "./details.ts";
import { diagnoseBinding } from "./diagnosis/binding.ts";
import { diagnoseBroker } from "./diagnosis/broker.ts";
import { diagnoseInstance } from "./diagnosis/instance.ts";
import { factsOf } from "./facts.ts";
import { holding } from "./holding.ts";
import { identify } from "./identity.ts";
import { bindingKind, clusterScope, instanceKind, namespaceScope, operatorId } from "./kinds.ts";
import { moving } from "./moving.ts";
import { lookUpOfferings, prefetchNames, prefetchOfferings } from "./offerings.ts";
import { binding, provisioning } from "./provisioning/index.ts";
import { createResolver, resolvedKinds } from "./provisioning/resolve.ts";
import { retention } from "./retention.ts";
import { retrying } from "./retrying/index.ts";
import { checkDeletion } from "./secret-owner.ts";
import { isStandBy, successorOf } from "./stand-by.ts";
import { serviceState, unfinishedDeletion } from "./state.ts";
import { statusOf } from "./status.ts";

export const serviceCatalog: Operator = defineOperator({
  id: operatorId,
  title: "Service Catalog",
  isDefault: true,
  kinds: [instanceKind, bindingKind, clusterScope.broker, namespaceScope.broker],

  status: statusOf,
  facts: factsOf,
  creatorOf: creatorFromUserInfo,
  details: detailsOf,
  offerings: lookUpOfferings,
  prefetchNames,
  prefetch: prefetchOfferings,

  dependents: dependentsOf,
  diagnose(resource, reader) {
    if (resource.kind === instanceKind) return diagnoseInstance(resource, reader);
    return resource.kind === bindingKind
      ? diagnoseBinding(resource, reader)
      : diagnoseBroker(resource, reader);
  },
  audit: auditCatalog,

  cautions: async (resource) => cautionsFor(resource),
  checkDeletion,
  serviceState,
  unfinishedDeletion,
  identify,
  abandon: nextAbandonStep,
  cleanUp,
  holding,

  catalog,
  settings,
  brokers,
  provisioning,
  binding,
  resolving: { kinds: resolvedKinds, createResolver },
  retention,
  adoption,
  retrying,
  rotation: {
    prepare: async (request, session) => (await import("./rotation.ts")).prepareRotation(request, session),
    isTransient: isStandBy,
    successorOf,
  },
  moving,
});
