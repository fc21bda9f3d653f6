import { expect } from "vitest";
import { recordOf, storeRecordLocally, submitRecord } from "../../support/ledger.ts";
import { applyRoles } from "../../support/roles.ts";
import type { Scenarios } from "../scene.ts";
import { noLonger } from "../support.ts";

export const scenarios: Scenarios = {
  "a record is damaged": async (scene) => {
    storeRecordLocally(scene.world, "broken", "{not json");
    await scene.follow("get orphans", "stop this warning", noLonger(scene, "skipped", "get orphans"));
  },

  "a submitted record is false": async ({ world, run, follow }) => {
    await applyRoles(world);
    await submitRecord(world, recordOf(world, "scratch", { ids: { instance_id: "x/../another" } }));
    await follow("purge orphan scratch -y", "If the record is false", async () =>
      expect((await run("get orphans -o name")).stdout).toBe(""),
    );
  },
};
