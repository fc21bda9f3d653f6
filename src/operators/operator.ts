import type { Kind } from "../k8s/objects.ts";
import type { Abandoning } from "./interface/abandon.ts";
import type { Adoption } from "./interface/adoption.ts";
import type { Binding } from "./interface/binding.ts";
import type { BrokerAdmin } from "./interface/brokers.ts";
import type { CatalogSource } from "./interface/catalog.ts";
import type { Deleting } from "./interface/deletion.ts";
import type { Describing } from "./interface/describe.ts";
import type { Diagnosing } from "./interface/diagnosis.ts";
import type { Holding } from "./interface/holders.ts";
import type { KindMatcher, ServiceKind, Subject } from "./interface/kinds.ts";
import type { Recording } from "./interface/ledger.ts";
import type { Moving } from "./interface/moving.ts";
import type { Provisioning } from "./interface/provisioning.ts";
import type { Resolving } from "./interface/resolve.ts";
import type { Retention } from "./interface/retention.ts";
import type { Retrying } from "./interface/retry.ts";
import type { Rotation } from "./interface/rotation.ts";
import type { SettingsStore } from "./interface/settings.ts";
import type { Status } from "./interface/status.ts";
import type { Unsupported } from "./interface/unsupported.ts";
import { removeFinalizersThenDelete } from "./shared/finalizers.ts";

/** All that an operator must say. docs/adding-an-operator.md walks through one. */
export interface OperatorDefinition extends Partial<Capabilities> {
  /** The value of `--operator`. */
  id: string;
  title: string;
  kinds: ServiceKind[] | KindMatcher;
  /** Other controllers' kinds that it looks at. The printed roles may read them. */
  reads?: Kind[];
  status(resource: Subject): Status;
  /** Catalog commands mean this one wherever it is installed, whichever others have a catalog. */
  isDefault?: boolean;
  /** It refuses every change, so the printed roles only read its kinds. */
  isReadOnly?: boolean;
}

/** Those that it extends refine commands that work without them. A command that needs one of the others refuses. */
interface Capabilities extends Describing, Diagnosing, Deleting, Abandoning, Recording {
  holding: Holding;
  catalog: CatalogSource | Unsupported;
  settings: SettingsStore | Unsupported;
  brokers: BrokerAdmin | Unsupported;
  provisioning: Provisioning | Unsupported;
  binding: Binding | Unsupported;
  resolving: Resolving | Unsupported;
  retention: Retention | Unsupported;
  adoption: Adoption | Unsupported;
  retrying: Retrying | Unsupported;
  rotation: Rotation | Unsupported;
  moving: Moving | Unsupported;
}

/** A definition with the defaults filled in. */
export interface Operator extends Omit<OperatorDefinition, "kinds" | keyof Capabilities>, Capabilities {
  kinds: ServiceKind[];
  /** Present, and `kinds` empty, until the engine has asked discovery. */
  matcher?: KindMatcher;
  /** Set once it has: the APIs that may have further kinds, and did not answer. */
  failedApis?: string[];
}

/** An object, with the operator that serves it. */
export interface Resource extends Subject {
  operator: Operator;
}

export function defineOperator({ kinds, ...definition }: OperatorDefinition): Operator {
  const lacks = (feature: string): Unsupported => ({
    unsupported: `${feature} is not supported for ${definition.title}`,
  });
  const { catalog = lacks("a catalog") } = definition;
  const noCatalog = "unsupported" in catalog ? catalog : undefined;
  return {
    ...(Array.isArray(kinds) ? { kinds } : { kinds: [], matcher: kinds }),
    facts: () => ({}),
    dependents: async () => [],
    abandon: removeFinalizersThenDelete,
    identify: async () => ({ ids: {}, costs: [] }),
    cleanUp: () => [
      `Delete it where ${definition.title} made it. The record's manifest says what was asked for.`,
    ],
    holding: { idOf: () => undefined },
    catalog,
    settings: noCatalog ?? lacks("copying a class or plan"),
    brokers: noCatalog ?? lacks("registering a broker"),
    provisioning: lacks("provisioning"),
    binding: lacks("binding"),
    resolving: lacks("resolving manifests"),
    retention: lacks("a deletion policy"),
    adoption: lacks("adoption"),
    retrying: lacks("retrying"),
    rotation: {
      ...lacks("rotation"),
      advice: [{ say: "Put a new password where its spec takes one from, or change it at the service." }],
    },
    moving: {
      ...lacks("moving"),
      advice: [{ say: "Where it can be adopted, abandon it, and adopt it with --from-namespace." }],
    },
    ...definition,
  };
}
