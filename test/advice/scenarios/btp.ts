import { expect } from "vitest";
import { ACCESS_SECRET } from "../../../sandbox/operators/btp/client.ts";
import { BTP } from "../../../sandbox/operators/crds.ts";
import {
  givenBinding,
  lastOperationIs,
  nudge,
  serviceNames,
  userWithoutStatus,
  useSubaccount,
} from "../../e2e/operators/btp/support.ts";
import { givenBtp, isUp } from "../../e2e/operators/fixtures.ts";
import type { Scenarios } from "../scene.ts";
import { gone, startBtp } from "../support.ts";

export const scenarios: Scenarios = {
  "a BTP instance is protected, unprotected or being deleted": async ({ world, follow, prepare }) => {
    const btp = await startBtp(world);
    await givenBtp(world, "safe", { annotations: { "services.cloud.sap.com/preventDeletion": "true" } });
    await follow("deprovision safe", "lift the protection", () => prepare("deprovision safe --wait"));

    for (const name of ["keep", "drop"]) {
      await givenBtp(world, name);
      await world.api.patch(BTP.instance, name, { metadata: { finalizers: null } });
    }
    await follow("doctor instance/drop", "restore the finalizer", () => prepare("deprovision drop --wait"));
    await follow("doctor instance/keep", "To let go of it", gone(world, BTP.instance, "keep"));
    await follow("adopt keep --name other", "where it was", () => world.until(BTP.instance, "keep", isUp));
    expect(serviceNames(btp)).toEqual(["instance/keep"]);

    btp.platform.faults.delete = { how: "hangs" };
    await world.api.delete(BTP.instance, "keep");
    await world.until(BTP.instance, "keep", lastOperationIs("DeleteInProgress"));
    await follow("deprovision keep --abandon -y", "Let it finish", "DeleteInProgress");
  },

  "a BTP adoption is out of order, cut short or in vain": async ({ world, follow, prepare, run }) => {
    const btp = await startBtp(world);
    await givenBtp(world, "db");
    await givenBinding(world, "app", "db");
    await prepare("deprovision db --abandon --cascade --keep-secret -y");
    await follow("adopt app", "Adopt that first", "instance/db adopted");

    btp.platform.isDown = true;
    await run("adopt app --timeout 500ms");
    btp.platform.isDown = false;
    await follow("doctor binding/app", "run it again", "binding/app adopted");

    await prepare("deprovision db --abandon --cascade -y");
    btp.platform.services.clear();
    await follow("adopt db", "close its record", "forgotten");

    await givenBtp(world, "lost");
    await prepare("deprovision lost --abandon -y");
    btp.platform.services.clear();
    // Nor may this user read the credentials, with which Service Manager could be asked.
    const kubeconfig = await userWithoutStatus(world, ["configmaps", "namespaces", "events"]);
    const mistaken = await run("adopt lost", { kubeconfig });
    await follow(mistaken, "Check which service", btp.platform.named("instance/lost").id);
  },

  "the BTP operator does not find a service": async ({ world, follow, prepare }) => {
    const btp = await startBtp(world);
    await Promise.all([givenBtp(world, "moved"), givenBtp(world, "gone")]);
    await useSubaccount(world, btp, "team");
    await btp.settled();
    for (const name of ["moved", "gone"]) {
      await nudge(world, BTP.instance, name);
      await world.until(BTP.instance, name, (object) => !isUp(object));
    }
    await follow("retry instance/gone", "See what does help", "gone from Service Manager");
    await follow("touch instance gone", "After a failure", "cannot be made to try again", { code: 1 });
    await follow("doctor instance/gone", "Delete the object", gone(world, BTP.instance, "gone"));
    await world.api.delete("secret", ACCESS_SECRET);
    await follow("doctor instance/moved", "put it back", () => prepare("adopt moved"));
  },

  "a BTP binding outlives what held it up": async ({ world, follow, prepare }) => {
    const btp = await startBtp(world);
    await givenBtp(world, "db");
    await givenBinding(world, "app", "db");
    await prepare("deprovision db --abandon -y");
    await btp.settled();
    await nudge(world, BTP.binding, "app");
    await world.until(BTP.binding, "app", lastOperationIs("Blocked"));
    await prepare("adopt db");
    await follow("doctor binding/app", "look again", "binding/app is ready");

    await prepare("unbind --name app --abandon --keep-secret -y");
    await givenBinding(world, "app", "db", { wait: false });
    await world.until(BTP.binding, "app", lastOperationIs("Blocked"));
    await follow("doctor binding/app", "Drop this one", gone(world, BTP.binding, "app"));
    expect(serviceNames(btp)).toEqual(["binding/app", "instance/db"]);
  },
};
