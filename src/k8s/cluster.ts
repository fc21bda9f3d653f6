import type { JsonObject } from "../base/values.ts";
import type { Kind, KubeObject, ObjectRef } from "./objects.ts";
import type { NetworkOptions } from "./options.ts";
import type { Patch } from "./patch.ts";

/** kubectl's connection flags, as commander names them. */
export interface ConnectionFlags {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  user?: string;
  namespace?: string;
  server?: string;
  token?: string;
  username?: string;
  password?: string;
  as?: string;
  asGroup?: string[];
  asUid?: string;
  certificateAuthority?: string;
  clientCertificate?: string;
  clientKey?: string;
  insecureSkipTlsVerify?: boolean;
  tlsServerName?: string;
  disableCompression?: boolean;
  /** Milliseconds; 0 for no limit. */
  requestTimeout?: number;
  /** kubectl's `-v`. */
  v?: number;
}

export interface Query {
  /** Undefined lists every namespace. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Leaves out everything but `metadata`, so that a Secret's values never leave the server. */
  metadataOnly?: boolean;
  /** A large list may come from the server's cache. Never for a read that decides a write. */
  displayOnly?: boolean;
  /** From the server's cache whatever the size, so it may lack the write just made. */
  cached?: boolean;
}

export interface WriteOptions {
  /** The server checks the write and stores nothing. */
  dryRun?: boolean;
}

export interface DeleteOptions extends WriteOptions {
  uid: string;
  resourceVersion?: string;
  propagationPolicy?: "Background" | "Orphan";
}

export type WatchEvent =
  /** The whole of the present state: first, and again whenever the stream could not be resumed. */
  | { type: "listed"; objects: KubeObject[] }
  /** A deletion that `isInferred` from a list shows the object as it was last seen, and not as it ended. */
  | { type: "changed" | "deleted"; object: KubeObject; isInferred?: true };

/** A kind as discovery lists it. */
export interface ApiResource extends Kind {
  shortNames: string[];
  categories: string[];
}

export interface Discovery {
  /** A group's preferred version comes first. */
  resources: ApiResource[];
  /** Why the kinds of a "group/version" are not known. */
  failures: Map<string, string>;
}

export interface Access {
  verb: string;
  kind: Kind;
  namespace?: string;
  name?: string;
  subresource?: string;
}

/**
 * One API server, as one identity. Reads are retried. A write is repeated only when it cannot have landed;
 * otherwise the error satisfies `mayHaveLanded`, and the caller reads before it decides again.
 * Every method throws `NotInstalled` for a kind that the cluster does not serve.
 */
export interface Cluster {
  /** Undefined in a pod, or when flags alone describe the connection. */
  readonly contextName: string | undefined;
  /** Never holds `user:password@`, so it may be shown and recorded. */
  readonly server: string;
  /** From `-n`, else the context, else "default". */
  readonly namespace: string;
  readonly network: NetworkOptions;

  /** Undefined when there is no such object. */
  get(ref: ObjectRef, options?: { metadataOnly?: boolean }): Promise<KubeObject | undefined>;
  list(kind: Kind, query?: Query): Promise<KubeObject[]>;
  /**
   * Like `list`, but holds only what `pick` returns, so memory follows the result and not the objects.
   * A list that starts again shows `pick` some objects twice; the result has each once.
   */
  collect<T>(kind: Kind, query: Query, pick: (object: KubeObject) => T | undefined): Promise<T[]>;
  /**
   * One of the columns that `kubectl get` shows, by object name, from the server's cache and without the objects.
   * Undefined when the server has no such column.
   */
  column(kind: Kind, query: Query, header: string): Promise<Map<string, string> | undefined>;
  /** Lists, then watches, across dropped streams and expired versions. Ends quietly when `stop` aborts. */
  listWatch(kind: Kind, query: Query, stop: AbortSignal): AsyncIterable<WatchEvent>;

  create(kind: Kind, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  patch(
    ref: ObjectRef,
    patch: Patch,
    options?: WriteOptions & { subresource?: "status" },
  ): Promise<KubeObject>;
  /** The object if finalizers still hold it; undefined once it is gone, by this call or before it. */
  delete(ref: ObjectRef, options: DeleteOptions): Promise<KubeObject | undefined>;

  can(access: Access): Promise<boolean>;
  /** The server's name for this user; on servers too old to say, the best that the credentials tell. */
  whoAmI(): Promise<string>;
  /** Each "group/version" outside the core group. Asked once. */
  servedApis(): Promise<Set<string>>;
  /** The kinds of one "group/version", without subresources. */
  apiResources(api: string): Promise<ApiResource[]>;
  /** The kinds of many, in one request where the server can. It may report the failures of other APIs too. */
  discover(apis: string[]): Promise<Discovery>;
  /** The OpenAPI schema of a custom kind, which every user may read. */
  schemaOf(kind: Kind): Promise<JsonObject | undefined>;
  serverVersion(): Promise<string>;
  /** Lets go of every connection, so that the process can end. */
  close(): void;
}
