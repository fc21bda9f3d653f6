import { expect } from "vitest";
import { hasReason, isFailed } from "../../support/conditions.ts";
import { givenSecret } from "../../support/provisioning.ts";
import type { Scenarios } from "../scene.ts";
import { givenBroker, givenFailed, gone, LATER, ready } from "../support.ts";

export const scenarios: Scenarios = {
  "a name or a Secret is taken, or missing": async ({ world, follow, prepare }) => {
    await givenBroker(world, { credentials: { password: "hunter2", key: "a\0b" } });
    await Promise.all([world.givenInstance("db"), givenSecret(world, "creds", { other: "{}" })]);
    await follow("provision db --plan acme-mysql/premium", "look at the one", /Plan: +basic/);
    await follow("provision db --plan acme-mysql/premium", "To change its plan", "--unset-param");
    await follow("provision x --type mysql --max-retries 1", "nobody waiting", "retry --all");
    await follow("bind db --name creds", "See what it is", "other:");
    await follow("bind db -s creds[db] --dry-run", "See its keys", "other:");
    await follow("bind db -s nothing[db] --dry-run", "See which there are", "creds");

    await world.givenBinding("app", "db");
    await follow("get bindings --show-secrets", "Name one of these", /^app /m);
    await follow("get binding app --show-secrets -o env", "Read it in base64", btoa("a\0b"));
    await follow("get binding app -o json --show-secrets --watch", "For example", "hunter2");
    await follow("bind db --name app -p role=reader", "remove this one", async () => {
      await world.untilGone("binding", "app");
      await prepare("bind db --name app -p role=reader --wait");
    });
  },

  "a binding's Secret belongs to something else": async ({ world, follow }) => {
    await givenBroker(world);
    await Promise.all([world.givenInstance("db"), givenSecret(world, "app", { mine: "1" })]);
    await world.givenBinding("app", "db", { wait: false });
    await world.until("binding", "app", hasReason("ErrorInjectingBindResult"));
    await follow("doctor", "If nothing needs that Secret", "mine:");
    await follow("get binding app --show-secrets -o env", "See why", "belongs to no binding");
    await follow("unbind --name app", "leave the Secret alone", async () => {
      await world.untilGone("binding", "app");
      expect(await world.api.get("secret", "app")).toBeDefined();
    });
  },

  "an object waits for something that does not exist yet": async ({ world, follow }) => {
    await givenBroker(world);
    await follow("bind db", "See what there is", "No instances found");
    await world.until("binding", "db", hasReason("ReferencesNonexistentInstance"));
    await follow("doctor", "Provision that instance", gone(world, "binding", "db"));
  },

  "a provision takes its time": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    broker.answer({ provision: "async-hang" });
    const timedOut = await run("provision db --plan acme-mysql/basic --deletion-policy retain --timeout 1ms");
    await world.until("instance", "db", ({ status }) => status?.asyncOpInProgress);
    const young = await run("doctor");
    await follow("update instance db -p backup=true", "See what it waits for", "instance/db");
    const retrying = await run("retry instance/db --timeout 1ms");
    await follow(retrying, "See why", "instance/db");
    await world.givenBinding("app", "db", { wait: false });
    await world.until("binding", "app", hasReason("ErrorInstanceNotReady"));
    await follow("doctor binding/app", "what the instance is doing", /Name: +db/);

    broker.answer({});
    await follow(young, "Follow it with", "instance/db is ready");
    await follow(timedOut, "To wait for it again", "instance/db is ready");
    await follow(timedOut, "once it is ready", "set to retain");
    await follow(
      "provision db --plan acme-mysql/basic --deletion-policy delete",
      "To change that",
      "set to delete",
    );
  },

  "a provision or a bind has failed": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    await world.givenInstance("db");
    broker.answer({ provision: { status: 400, description: "no such region" }, bind: 400 });
    await Promise.all([
      givenFailed(world, "a"),
      givenFailed(world, "b"),
      world.givenBinding("app", "db", { wait: false }),
    ]);
    await world.until("binding", "app", isFailed);
    await follow("provision a --plan acme-mysql/basic", "See why", "no such region");
    const [a, b] = [await run("doctor instance/a"), await run("set deletion-policy instance/b retain")];
    const app = await run("doctor binding/app");

    broker.answer({});
    await follow(a, "try again", ready(world, "instance", "a"));
    await follow(b, "try again", ready(world, "instance", "b"));
    await follow(app, "try again", ready(world, "binding", "app"));
  },

  "the controller does nothing": async ({ world, follow }) => {
    await givenBroker(world);
    await world.givenInstance("odd");
    await world.controller.pause();
    await world.givenInstance("db", { wait: false });
    await follow("doctor", "its pods are running", "No resources found", LATER);

    const unheardOf = {
      type: "Ready",
      status: "False",
      reason: "Novel",
      message: "something new",
      lastTransitionTime: new Date().toISOString(),
    };
    await world.api.patchStatus("instance", "odd", { conditions: [unheardOf] });
    await follow("doctor instance/odd", "the whole of its state", /Name: +odd.*something new/s);
  },
};
