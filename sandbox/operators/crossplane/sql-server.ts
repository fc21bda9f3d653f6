import { randomUUID } from "node:crypto";
import { LOOPBACK } from "../../http.ts";
import { sleep } from "../../waiting.ts";

export const ADMIN = { username: "postgres", password: "sandbox-admin" };

/** What provider-sql manages, and what tests judge by. A label is `database/NAME` or `role/NAME`. */
export interface SqlServer {
  /** The values of a credentials Secret. */
  readonly login: Record<string, string>;
  /** Milliseconds that each of the provider's statements takes. */
  delay: number;
  /** Each label, with an ID that differs once the thing has been dropped and made again. */
  contents(): Promise<Record<string, string>>;
  /** What the provider has destroyed since the last call: `drop LABEL`, or `new password LABEL`. */
  takeLosses(): string[];
  /** Behind the provider's back. */
  drop(label: string): Promise<void>;
  /** From now on, dropping this role fails. */
  makeIndispensable(role: string): Promise<void>;
  logsIn(role: string, password: string): Promise<boolean>;
}

export type Verb = "select" | "create" | "alter" | "drop";

export class SqlError extends Error {}

/** For the stand-in. */
export class MemorySqlServer implements SqlServer {
  readonly login = { ...ADMIN, endpoint: LOOPBACK, port: "5432" };
  delay = 0;
  private readonly things = new Map<string, { id: string; password?: string; isIndispensable?: boolean }>();
  private readonly losses: string[] = [];

  async contents(): Promise<Record<string, string>> {
    return Object.fromEntries([...this.things].map(([label, { id }]) => [label, id]));
  }

  takeLosses(): string[] {
    return [...new Set(this.losses.splice(0))];
  }

  async drop(label: string): Promise<void> {
    this.things.delete(label);
  }

  async makeIndispensable(role: string): Promise<void> {
    Object.assign(this.things.get(`role/${role}`) ?? {}, { isIndispensable: true });
  }

  async logsIn(role: string, password: string): Promise<boolean> {
    return this.things.get(`role/${role}`)?.password === password;
  }

  /** One statement of the provider's. Resolves to whether the thing existed before it. */
  async execute(adminPassword: string, verb: Verb, label: string, password?: string): Promise<boolean> {
    if (this.delay > 0) await sleep(this.delay);
    if (adminPassword !== ADMIN.password)
      throw new SqlError(`pq: password authentication failed for user "${ADMIN.username}"`);
    const thing = this.things.get(label);
    if (verb === "create" && !thing) this.things.set(label, { id: randomUUID(), password });
    if (verb === "alter" && thing) {
      thing.password = password;
      this.losses.push(`new password ${label}`);
    }
    if (verb === "drop") {
      this.losses.push(`drop ${label}`);
      if (thing?.isIndispensable)
        throw new SqlError("pq: role cannot be dropped because some objects depend on it");
      this.things.delete(label);
    }
    return thing !== undefined;
  }
}
