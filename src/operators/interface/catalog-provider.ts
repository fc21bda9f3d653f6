import type { Broker } from "../../catalog/entries.ts";
import type { OfferedClass } from "../../catalog/offered.ts";
import type { CachedReader, Forbidden } from "./reader.ts";

/** All that an operator must say whose classes and plans are not objects in the cluster. See `catalogFrom`. */
export interface CatalogProvider {
  /** The cluster's brokers, and the namespace's. */
  findBrokers(query: BrokerQuery, reader: CachedReader): Promise<FoundBrokers>;
  /** Those that one namespace can provision from, where its own broker takes the place of the cluster's. */
  usable?<T extends Broker>(brokers: T[]): T[];
  /** The catalog takes no credentials to read, so it is never published. */
  isBuiltIn?: boolean;
  /** The names of the ConfigMaps that `findBrokers` reads, for the printed roles. */
  configMaps?: string[];
}

export interface BrokerQuery {
  /** Undefined means all. */
  namespace: string | undefined;
  /** Brokers on request are looked for by these names. */
  names: string[];
}

export interface FoundBrokers {
  brokers: LiveBroker[];
  /** False when the user may not look everywhere. A published broker that was not found then still counts. */
  isComplete: boolean;
}

export interface LiveBroker extends Broker {
  /** Undefined when it cannot be read. */
  address?(): Promise<string | undefined>;
  /** Throws a `Failure` unless the whole catalog was read. `timeout` bounds each request. */
  fetch(timeout?: number): Promise<OfferedClass[] | Forbidden>;
}
