import { expect } from "vitest";
import { hasReason, isFailed } from "../../support/conditions.ts";
import { addFinalizer, stick } from "../../support/trouble.ts";
import type { Scenarios } from "../scene.ts";
import { annotate, givenBroker, gone, LATER } from "../support.ts";

export const scenarios: Scenarios = {
  "a deletion waits for a binding": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await world.api.delete("instance", "db");
    await world.until("instance", "db", hasReason("DeprovisionBlockedByExistingCredentials"));
    const again = await run("provision db --plan acme-mysql/basic");
    await follow(again, "See what it waits for", "binding/app");
    await follow("bind db --name other", "See what it waits for", "binding/app");
    await follow("touch instance db", "See what it waits for", "binding/app");
    await follow("wait instance/db", "See what the deletion waits for", "binding/app");

    await follow("doctor", "Unbind, and", () => broker.expectCalls("deprovision"));
    await follow(again, "Wait for that", gone(world, "instance", "db"));
  },

  "a deletion waits for a failed binding": async ({ world, follow }) => {
    const broker = await givenBroker(world);
    broker.answer({ bind: 400 });
    await world.givenInstance("db");
    await world.givenBinding("app", "db", { wait: false });
    await world.until("binding", "app", isFailed);
    await world.api.delete("instance", "db");
    await follow("retry binding/app", "See what else can be done", "the bind failed");
    await follow("doctor binding/app", "Remove the failed binding", () => broker.expectCalls("deprovision"));
  },

  "a deletion waits for the provision": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    broker.answer({ provision: "async-hang" });
    await world.givenInstance("db", { wait: false });
    await world.until("instance", "db", ({ status }) => status?.asyncOpInProgress);
    await world.api.delete("instance", "db");
    const doctor = await run("doctor");
    broker.answer({});
    await follow(doctor, "as soon as the broker is done", gone(world, "instance", "db"));
    await broker.expectCalls("deprovision");
  },

  "another controller holds a deletion": async ({ world, follow }) => {
    const broker = await givenBroker(world);
    await world.givenInstance("db");
    await addFinalizer(world, "instance", "db", "example.com/backup");
    await world.api.delete("instance", "db");
    await broker.expectCalls("deprovision");
    await world.until("instance", "db", ({ metadata }) => metadata.finalizers.length === 1);
    await follow("doctor", "Only the controller that added", "example.com/backup", LATER);
  },

  "the broker refuses deletions": async ({ world, follow }) => {
    const broker = await givenBroker(world);
    broker.allow("deprovision");
    for (const name of ["a", "b", "c"]) await world.givenInstance(name);
    for (const name of ["a", "b", "c"]) await stick(world, broker, "instance", name);
    await follow("doctor", "whether it answers", "broker/acme is ready");
    const abandoned = await follow("doctor instance/a", "Last resort", gone(world, "instance", "a"));
    await follow(abandoned, "The ledger lists", /^a /m);
    await follow("doctor", "Last resort", async () => expect(await world.api.list("instance")).toEqual([]));
    expect(broker.services.byId.size).toBe(3);
  },

  "there is a gentler way than the one asked for": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    for (const name of ["healthy", "asks", "asked", "kept", "later"]) await world.givenInstance(name);
    await follow("deprovision healthy --abandon --dry-run", "The ordinary way", () =>
      broker.expectCalls("deprovision"),
    );

    const retain = { "kubectl-svcat/deletion-policy": "retain" };
    for (const name of ["asks", "asked", "kept"]) await annotate(world, "instance", name, retain);
    await follow("deprovision asks", "To let it be deleted", "set to delete");
    await follow("deprovision asked", "To keep the service", "set to retain");
    await follow("doctor instance/kept", "Put it in force", "set to retain");

    for (const name of ["kept", "later"]) await world.givenBinding(name, name);
    await follow("deprovision kept", "To unbind first", gone(world, "instance", "kept"));
    await follow(
      await run("set deletion-policy instance/later retain"),
      "this unbinds first",
      gone(world, "instance", "later"),
    );
    expect(await world.api.list("binding")).toEqual([]);
  },
};
