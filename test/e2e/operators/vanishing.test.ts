// An object that vanishes while a command waits for it need not have taken its service along.

import { describe, expect } from "vitest";
import { BTP, CF } from "../../../sandbox/operators/crds.ts";
import { meanwhile, stripFinalizers } from "../../support/meddling.ts";
import { ledgerRecords } from "../../support/trouble.ts";
import { hasReason } from "../../support/world.ts";
import { givenBinding, lastOperationIs } from "./btp/support.ts";
import { deletions, givenBtp, givenCf, passesUntil, succeeds, test } from "./fixtures.ts";

const mayRemain = /\n\S+ is gone; its service may remain, and is listed as an orphan.*\n$/;
const recorded = async (world) => (await ledgerRecords(world)).map(({ object }) => object.name);

describe("Cloud Foundry", () => {
  const refused = async (world, { platform }) => {
    platform.faults.delete = { how: "rejected" };
    await givenCf(world, "db");
    return () => world.until(CF.instance, "db", hasReason("Error"));
  };

  test("a refused deletion whose finalizer is stripped is not confirmed", async ({ world, cf }) => {
    const untilRefused = await refused(world, cf);
    const options = await meanwhile(world, CF.instance, "db", async () => {
      await untilRefused();
      await stripFinalizers(world, CF.instance, "db");
    });
    expect(await succeeds(world, "deprovision db --wait", options)).toContain(
      "instance/db is gone, but nothing confirms that its service is",
    );
    await cf.stop();
    deletions(cf);
    expect(cf.platform.services.size).toBe(1);
  });

  for (const relists of [false, true]) {
    test(`a deletion that works in the end is one, ${relists ? "unseen" : "watched"}`, async ({
      world,
      cf,
    }) => {
      const untilRefused = await refused(world, cf);
      await world.api.delete(CF.instance, "db");
      await untilRefused();
      const mend = async () => {
        // A nudge may spoil the pass that would replace the error, so the deletion lasts until one has.
        cf.platform.faults.delete = { how: "hangs" };
        await passesUntil(world, CF.instance, "db", (object) => !hasReason("Error")(object));
        cf.platform.faults.delete = undefined;
        await passesUntil(world, CF.instance, "db", (object) => object === undefined);
      };
      const options = await meanwhile(world, CF.instance, "db", mend, { relists });
      expect(await succeeds(world, "deprovision db --wait", options)).toMatch(/\ninstance\/db deleted\n$/);
      expect([deletions(cf), cf.platform.services.size]).toEqual([["instance/db"], 0]);
    });
  }

  test("an abandon shows in the ledger, though the status shows nothing", async ({ world, cf }) => {
    await givenCf(world, "db");
    cf.platform.faults.delete = { how: "fails" };
    const options = await meanwhile(world, CF.instance, "db", async () => {
      await world.until(CF.instance, "db", ({ status }) => status.state === "Deleting");
      await succeeds(world, "deprovision db --abandon -y");
    });
    expect(await succeeds(world, "deprovision db --wait", options)).toMatch(mayRemain);
    // A pass that read the object before the abandon may still repeat the failing call.
    await cf.settled();
    expect([deletions(cf), cf.platform.services.size]).toEqual([["instance/db"], 1]);
  });
});

describe("BTP", () => {
  test("a refused deletion whose finalizer is stripped leaves an orphan", async ({ world, btp }) => {
    await givenBtp(world, "db");
    await givenBinding(world, "app", "db");
    btp.platform.faults.delete = { how: "rejected" };
    for (const [kind, name, line] of [
      [BTP.binding, "app", "unbind --name app --wait"],
      [BTP.instance, "db", "deprovision db --wait"],
    ] as const) {
      const options = await meanwhile(world, kind, name, async () => {
        await world.until(kind, name, lastOperationIs("DeleteFailed"));
        await stripFinalizers(world, kind, name);
      });
      expect(await succeeds(world, line, options)).toMatch(mayRemain);
    }
    await btp.stop();
    deletions(btp);
    expect(await recorded(world)).toEqual(["app", "db"]);
  });

  for (const how of ["at once", "later"]) {
    test(`a deletion that works ${how} is one`, async ({ world, btp }) => {
      await givenBtp(world, "db");
      await givenBinding(world, "app", "db");
      btp.platform.operationTime = how === "later" ? 50 : undefined;
      for (const [kind, name, line] of [
        [BTP.binding, "app", "unbind --name app --wait"],
        [BTP.instance, "db", "deprovision db --wait"],
      ] as const) {
        await btp.pause();
        await world.api.delete(kind, name);
        const options = await meanwhile(world, kind, name, () => btp.resume());
        expect(await succeeds(world, line, options)).toMatch(new RegExp(`/${name} deleted\n$`));
      }
      expect([deletions(btp), await recorded(world)]).toEqual([["binding/app", "instance/db"], []]);
    });
  }
});
