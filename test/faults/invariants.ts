// What must hold however a run ended. It is read from the API server, the disk and the broker, never from the CLI.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Server } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import type { Api } from "../../sandbox/api/client.ts";
import { defineKind, type KindName } from "../../sandbox/api/kinds.ts";
import type { Json } from "../../sandbox/http.ts";
import type { ProxiedRequest } from "../support/proxy.ts";
import type { World } from "../support/world.ts";
import type { Credential } from "./promises.ts";

export const FOREIGN = "example.test/backup";

/** An operator with the broker or platform behind it. */
export interface Provider {
  url?: string;
  kinds: KindName[];
  /** Resolves once the operator has acted on every write so far. */
  settled(): Promise<void>;
  /** The IDs of the services that exist, and so cost money. */
  services(): string[] | Promise<string[]>;
  /** The IDs of the bindings, where those are not among the services. */
  logins?(): string[] | Promise<string[]>;
  /** How many deletions it has been asked for. */
  deletions(): number;
  /** Whether this object, or this record, stands for that service. */
  standsFor(objectOrRecord: Json, service: string): boolean;
  /** The operator's own credentials. */
  credentials?(): Credential[];
  /** The servers of a platform that the CLI calls itself. */
  servers?: Server[];
}

export interface ClusterState {
  objects: Json[];
  records: Json[];
  deletions: number;
}

export async function readClusterState(world: World, provider: Provider): Promise<ClusterState> {
  const lists = await Promise.all(
    provider.kinds.map((kind) => world.api.list(kind, { allNamespaces: true })),
  );
  return { objects: lists.flat(), records: await openRecords(world), deletions: provider.deletions() };
}

/** Every service and every login that the backend has. */
export async function inventoryOf(provider: Provider): Promise<string[]> {
  return [...(await provider.services()), ...((await provider.logins?.()) ?? [])];
}

/** The content of each file that the CLI has stored. */
export function storedFiles({ stateHome }: World): string[] {
  if (!existsSync(stateHome)) return [];
  return readdirSync(stateHome, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
}

/** Of a record's two copies, the one with the higher revision counts. */
export async function openRecords(world: World): Promise<Json[]> {
  const directory = join(world.stateHome, "kubectl-svcat", "ledger");
  const files = existsSync(directory) ? readdirSync(directory).filter((name) => name.endsWith(".json")) : [];
  const shared = await world.api.list("configMap", { namespace: "svcat-ledger" });
  const copies = [
    ...files.map((name) => readFileSync(join(directory, name), "utf8")),
    ...shared.flatMap(({ data }) => data["record.json"] ?? []),
  ].map((text) => JSON.parse(text));
  copies.sort((one, other) => one.revision - other.revision || Number(!one.closed) - Number(!other.closed));
  return [...new Map(copies.map((record) => [record.uid, record])).values()].filter(({ closed }) => !closed);
}

const finalizersOf = (object: Json | undefined): string[] => object?.metadata.finalizers ?? [];
const isGuarded = (object: Json | undefined) => finalizersOf(object).some((name) => name !== FOREIGN);

export async function expectPromisesKept(
  world: World,
  provider: Provider,
  before: ClusterState,
  mayDelete: boolean,
) {
  await provider.settled();
  // The operator works on, so only a service that exists both before and after the reading can be held to it.
  const earlier = await provider.services();
  const now = await readClusterState(world, provider);
  const { records } = now;
  if (!mayDelete) expect(now.deletions, "deletions that reached the broker").toBe(before.deletions);

  for (const old of before.objects) {
    const { uid, name } = old.metadata;
    const present = now.objects.find(({ metadata }) => metadata.uid === uid);
    if (finalizersOf(old).includes(FOREIGN))
      expect(finalizersOf(present), `finalizers of ${name}`).toContain(FOREIGN);
    if (!mayDelete && isGuarded(old) && !isGuarded(present)) {
      expect(
        records.map((record) => record.uid),
        `the record of ${old.kind} ${name}`,
      ).toContain(uid);
    }
  }
  const witnesses = [...now.objects.filter(isGuarded), ...records];
  const forgotten = (await provider.services()).filter(
    (id) => earlier.includes(id) && !witnesses.some((each) => provider.standsFor(each, id)),
  );
  return { forgotten, now };
}

/** The UID and the version that a write is conditional on. */
function preconditionsOf(body: Json = {}): { uid?: unknown; resourceVersion?: unknown } {
  if (!Array.isArray(body)) return body.preconditions ?? body.metadata ?? {};
  const tested = (path: string) => body.find((each) => each.op === "test" && each.path === path)?.value;
  return { uid: tested("/metadata/uid"), resourceVersion: tested("/metadata/resourceVersion") };
}

/**
 * A change to an object must be conditional on its UID or version, so that a namesake is never hit. For an object
 * that was there `before` the run, and that the run has not created anew, the UID must be that object's.
 */
export function unguardedWrites(requests: ProxiedRequest[], before: Json[], api: Api): string[] {
  const pathOf = ({ apiVersion, kind, metadata: { name, namespace } }: Json) =>
    api.path(defineKind(apiVersion, kind, Boolean(namespace)), name, { namespace });
  const uids = new Map(before.map((object) => [pathOf(object), object.metadata.uid]));
  const isGuardedWrite = ({ method, path, body }: ProxiedRequest): boolean => {
    if (method === "POST") {
      uids.delete(`${path}/${body?.metadata?.name}`);
      return true;
    }
    const { uid, resourceVersion } = preconditionsOf(body);
    if (resourceVersion !== undefined && !/^[1-9]\d*$/.test(`${resourceVersion}`)) return false;
    if (uid === undefined) return resourceVersion !== undefined;
    const shown = uids.get(path.replace(/\/status$/, ""));
    return shown === undefined ? /^[\da-f-]{36}$/.test(`${uid}`) : uid === shown;
  };
  return requests
    .filter((request) => request.isWrite && !isGuardedWrite(request))
    .map(({ method, path }) => `${method} ${path}`);
}

/** Names that the output calls deleted, and that are still there. */
export function falselyDeleted(stdout: string, present: Json[]): string[] {
  return [...stdout.matchAll(/^(\w+)\/(\S+) deleted\b/gm)]
    .filter(([, noun, name]) =>
      present.some(({ kind, metadata }) => kind.toLowerCase().endsWith(noun) && metadata.name === name),
    )
    .map(([line]) => line);
}
