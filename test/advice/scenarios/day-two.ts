import { expect } from "vitest";
import { isReady } from "../../support/conditions.ts";
import { backends, credentialsIn } from "../../support/rotation.ts";
import { givenWorkload, using } from "../../support/workloads.ts";
import type { Scenarios } from "../scene.ts";
import { gone } from "../support.ts";

export const scenarios: Scenarios = {
  "a rotation and a move meet obstacles": async ({ world, follow, prepare, run }) => {
    const { broker, logsIn } = await backends["service-catalog"](world);
    const namespace = await world.newNamespace();
    const move = `move db --to-namespace ${namespace} -y`;
    await follow("rotate app --keep-old", "revoke them", "purged");
    const kubeconfig = await world.userWith([{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list"] }]);
    await follow("rotate app -y", "svcat-rotator has them", "name: svcat-rotator", { kubeconfig });

    const interruptRotation = async () => {
      broker.answer({ bind: "hang" });
      await run("rotate app -y --timeout 100ms");
      broker.answer({});
      await world.until("binding", "app-rotating", isReady);
    };
    await interruptRotation();
    await follow(move, "Finish the rotation", "binding/app rotated");
    await interruptRotation();
    await prepare("unbind --name app --abandon --keep-secret -y");
    await world.givenBinding("app", "db", { wait: false });
    await follow("rotate app -y", "let go of it", () => prepare("rotate app -y"));

    await world.givenBinding("stray", "db", { wait: false, secretName: "app" });
    await follow("rotate stray -y", "See why", "binding/stray");
    await follow(move, "See why", "binding/stray");
    await prepare("unbind --name stray --abandon -y");

    await givenWorkload(world, "Deployment", "shop", using.envFrom("app"));
    broker.answer({ update: 400 });
    const failed = await run(move);
    broker.answer({});
    const moved = await follow(failed, "To carry on", "instance/db moved");
    await follow(moved, "delete it", gone(world, "secret", "app"));
    expect(logsIn(await credentialsIn(world, namespace))).toBe(true);
  },
};
