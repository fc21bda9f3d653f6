// The instance `db` with the binding `app` on each operator, and a client that logs in with the Secret `app`.

import { expect } from "vitest";
import type { KindName } from "../../sandbox/api/kinds.ts";
import { BTP, CF, RABBITMQ } from "../../sandbox/operators/crds.ts";
import { sleep } from "../../sandbox/waiting.ts";
import { givenBtp, startBtp } from "../e2e/operators/btp/fixture.ts";
import { givenBinding as givenBtpBinding } from "../e2e/operators/btp/support.ts";
import { givenCf, givenCfBinding, givenSpace, startCf } from "../e2e/operators/cf/fixture.ts";
import { givenTenant, givenTopology, startRabbitmq } from "../e2e/operators/rabbitmq/fixture.ts";
import { succeeds } from "../e2e/operators/support.ts";
import type { World } from "./test-world.ts";

export type Credentials = Record<string, string>;

/** Everything is asked of the broker or the platform itself. */
export interface Backend {
  kinds: { instance: KindName; binding: KindName };
  logsIn(credentials: Credentials): boolean | Promise<boolean>;
  /** One entry for each set of credentials that exists. */
  logins(): string[] | Promise<string[]>;
  /** Each call that deletes or revokes. */
  deletions(): string[];
  failBinds(isFailing: boolean): void;
  /** Milliseconds that it takes over each call. */
  slowDown(delay: number): void;
  /** Whatever a namespace needs before it can take `db`. */
  furnish(namespace: string): Promise<unknown>;
  settled(): Promise<void>;
}

function onPlatform(operator, failure: object) {
  const { platform } = operator;
  return {
    platform,
    logins: () =>
      [...platform.services].filter(({ name }) => name.startsWith("binding/")).map(({ id }) => id),
    deletions: () => platform.calls.delete,
    failBinds: (isFailing) => Object.assign(platform.faults, { create: isFailing ? failure : undefined }),
    settled: () => operator.settled(),
  };
}

export const backends = {
  async "service-catalog"(world: World) {
    const broker = await world.registerBroker();
    broker.services.issuesOwnPasswords = true;
    broker.allow("bind", "unbind", "update");
    await world.givenInstance("db");
    await world.givenBinding("app", "db", { labels: { team: "shop" } });
    return {
      broker,
      kinds: { instance: "instance", binding: "binding" },
      logsIn: ({ password }) => broker.services.accepts(password),
      logins: () => broker.services.bindings,
      deletions: () => broker.calls.filter(({ method }) => method === "DELETE").map(({ url }) => url),
      failBinds: (isFailing) => broker.answer(isFailing ? { bind: 500 } : {}),
      slowDown: (delay) => broker.slow(delay),
      furnish: async () => {},
      settled: () => world.controller.settled(),
    };
  },

  async cf(world: World) {
    const operator = await startCf(world);
    const { platform } = operator;
    await givenCf(world, "db");
    await givenCfBinding(world, "app", "db");
    return {
      ...onPlatform(operator, { how: "fails" }),
      kinds: CF,
      logsIn: ({ password }) => platform.accepts(password),
      slowDown: (duration) => Object.assign(platform, { duration }),
      furnish: (namespace) => givenSpace(world, "dev", { guid: "space-guid" }, namespace),
    };
  },

  async btp(world: World) {
    const operator = await startBtp(world);
    const { platform } = operator;
    await givenBtp(world, "db");
    await givenBtpBinding(world, "app", "db");
    return {
      ...onPlatform(operator, { how: "rejected" }),
      kinds: BTP,
      logsIn: ({ password }) => platform.logIn(password) === "instance/db",
      slowDown: (delay) => Object.assign(platform, { delay }),
      furnish: async () => {},
    };
  },

  async rabbitmq(world: World) {
    const operator = await startRabbitmq(world);
    const { platform } = operator;
    await givenTopology(world, RABBITMQ.queue, "db");
    await succeeds(world, "bind db --name app --wait");
    return {
      ...onPlatform(operator, { how: "rejected" }),
      kinds: { instance: RABBITMQ.queue, binding: RABBITMQ.user },
      // A login is of no use without its rights, nor without the exchange that leads to the queue.
      async logsIn({ username, password, exchange }) {
        const [isLoggedIn, rights, way] = await Promise.all([
          platform.logsIn({ username, password }),
          platform.ask("GET", ["permissions", "/", username]),
          platform.ask("GET", ["exchanges", "/", exchange]),
        ]);
        return isLoggedIn && rights.body?.read === "^db$" && way.status === 200;
      },
      logins: async () => (await platform.contents()).filter((label) => label.startsWith("user/")),
      slowDown: (delay) => Object.assign(platform, { delay }),
      furnish: () => givenTenant(world),
    };
  },
} satisfies Record<string, (world: World) => Promise<Backend>>;

export async function credentialsIn(world: World, namespace = world.namespace, name = "app") {
  const secret = await world.api.get("secret", name, { namespace });
  return (
    secret &&
    Object.fromEntries(Object.entries<string>(secret.data).map(([key, value]) => [key, atob(value)]))
  );
}

/** Reads the Secret and logs in, over and over, until the test ends. It takes the first namespace that has one. */
export function startClient(world: World, backend: Backend, namespaces = [world.namespace]) {
  const lockouts: string[] = [];
  let logins = 0;
  let isStopped = false;
  const read = async (): Promise<Credentials | undefined> => {
    for (const namespace of namespaces) {
      const credentials = await credentialsIn(world, namespace);
      if (credentials) return credentials;
    }
  };
  const logIn = async (): Promise<void> => {
    const credentials = await read();
    if (credentials === undefined) lockouts.push("the Secret is missing");
    else if (await backend.logsIn(credentials)) logins++;
    // They may have been replaced and revoked since they were read.
    else if ((await read())?.password === credentials.password)
      lockouts.push("the Secret's login is refused");
  };
  const running = (async () => {
    for (; !isStopped; await sleep(25)) await logIn();
  })();
  world.onCleanUp(() => {
    isStopped = true;
    return running;
  });
  return {
    async expectNeverLockedOut() {
      await logIn();
      expect(lockouts).toEqual([]);
      expect(logins).toBeGreaterThan(0);
    },
  };
}
