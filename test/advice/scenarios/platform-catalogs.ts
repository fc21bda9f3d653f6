import { offering } from "../../../sandbox/platform-catalog.ts";
import type { Scenarios } from "../scene.ts";
import { startCf } from "../support.ts";

export const scenarios: Scenarios = {
  "a snapshot is old or damaged": async ({ world, follow, prepare }) => {
    const { platform } = await startCf(world);
    await follow("sync broker nothing --operator cf", "List the brokers", /^dev /m);
    await follow("provision x --plan postgres/tiny --space dev", "See its plans", /^large /m);
    const answers: [string, string][] = [
      ["p-mysql/dedicated", "\r"],
      ["Go on?", "y\r"],
    ];
    await follow("provision cache --space dev", "without the questions", "instance/cache unchanged", {
      answers,
    });
    await prepare("sync broker dev --operator cf");
    platform.catalog.push(offering("kafka", { small: 0 }));
    await follow("marketplace --operator cf", "bring it up to date", "class kafka added", {
      ahead: 50 * 3600_000,
    });

    const namespace = "svcat-catalog";
    const [{ metadata }] = await world.api.list("configMap", { namespace });
    await world.api.patch("configMap", metadata.name, { binaryData: { catalog: "" } }, { namespace });
    await follow("marketplace --operator cf", "publish it again", () =>
      prepare("get class kafka --operator cf"),
    );
  },
};
