import { defineOperator, type Operator } from "../operator.ts";
import { catalogFrom } from "../shared/catalog/source.ts";
import { type DefinitionWithCatalog, withPlans } from "../shared/catalog/with-plans.ts";
import { abandon, abandonedWith, cautions } from "./abandon.ts";
import { adoption } from "./adoption.ts";
import { audit } from "./audit.ts";
import { binding } from "./binding/index.ts";
import { dependents } from "./binding/stored.ts";
import { planNaming, provider } from "./catalog.ts";
import { containers, deletedWith, takesAlong } from "./contents.ts";
import { checkDeletion, mayOutliveDeletion, mustSpare, parts, recheck, verifyDeletion } from "./deletion.ts";
import { diagnose } from "./diagnosis.ts";
import { holding } from "./holding.ts";
import { cleanUp, details, identify } from "./identity.ts";
import { bindingKind, clusterKind, kinds } from "./kinds.ts";
import { provisioning } from "./provisioning.ts";
import { retention } from "./retention.ts";
import { retrying } from "./retrying.ts";
import { facts, status } from "./status.ts";

const id = "rabbitmq";

const definition: DefinitionWithCatalog = {
  id,
  title: "messaging-topology-operator",
  kinds,
  reads: [clusterKind],

  status,
  facts,
  details,
  dependents,
  diagnose,
  audit,
  checkDeletion,
  recheck,
  mustSpare,
  mayOutliveDeletion,
  verifyDeletion,
  parts,
  containers,
  deletedWith,
  takesAlong,
  identify,
  abandon,
  abandonedWith,
  cautions,
  cleanUp,
  findService: async (orphan, session) => (await import("./existence.ts")).findService(orphan, session),
  holding,

  catalog: catalogFrom(id, provider),
  provisioning,
  binding,
  retention,
  adoption,
  retrying,
  rotation: {
    prepare: async (request, session) =>
      request.binding.kind === bindingKind
        ? (await import("./binding/rotate.ts")).prepareBindingRotation(request, session)
        : (await import("./rotate-password.ts")).preparePasswordRotation(request),
  },
  // A connection Secret stays where it is, as a RabbitmqCluster does.
  moving: { secretsNamedBy: () => [] },
};

export const rabbitmq: Operator = defineOperator(withPlans(definition, planNaming));
