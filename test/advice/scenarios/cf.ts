import { expect } from "vitest";
import { CF_PREFIX } from "../../../sandbox/operators/cf/conventions.ts";
import { CF } from "../../../sandbox/operators/crds.ts";
import { given, givenCf, givenSpace, isUp } from "../../e2e/operators/fixtures.ts";
import { hasReason } from "../../support/conditions.ts";
import type { Scenarios } from "../scene.ts";
import { annotate, gone, noLonger, startCf } from "../support.ts";

const printed = (stdout = "") => ({ code: 0, stdout, stderr: "" });

export const scenarios: Scenarios = {
  "Cloud Foundry objects are in each other's way": async ({ world, follow, prepare, run }) => {
    const { platform } = await startCf(world);
    await givenSpace(world, "own", { organizationName: "org" });
    await Promise.all([givenCf(world, "db"), givenCf(world, "inner", {}, "own")]);
    await given(world, CF.binding, "app", { serviceInstanceName: "db" });
    await follow("touch instance db", "After a failure", "instance/db is ready");
    await follow("retry --all --operator cf", "set a policy", "--reconcile-interval");
    await follow("touch instance db", "To change it", "--unset-param");
    const retaining = await run("set deletion-policy instance/inner retain");
    await follow(retaining, "let go of it now", gone(world, CF.instance, "inner"));
    await follow(retaining, "take it back later", "instance/inner adopted");
    await annotate(world, CF.instance, "db", { [`${CF_PREFIX}/adopt-cf-resources`]: "adopt" });
    await follow("deprovision db", "Remove the annotation", () => prepare("deprovision db"));
    await follow("doctor instance/db", "Delete binding/app", gone(world, CF.instance, "db"));

    await world.api.delete(CF.space, "own");
    await follow("deprovision inner --abandon -y", "Abandon the space first", () =>
      prepare("deprovision inner --abandon -y"),
    );
    expect(platform.named("instance/inner")).toBeDefined();

    await givenCf(world, "last");
    await world.api.delete(CF.space, "dev");
    await follow("doctor space/dev", "Delete instance/last", gone(world, CF.space, "dev"));
  },

  "a Cloud Foundry abandon or adoption was left half done": async (scene) => {
    const { world, follow, prepare } = scene;
    const cf = await startCf(world);
    for (const name of ["finish", "undo"]) {
      await givenCf(world, name);
      await world.api.patch(CF.instance, name, [
        { op: "add", path: "/metadata/finalizers/-", value: "kubectl-svcat/abandoning" },
      ]);
    }
    await follow(
      "doctor instance/undo",
      "call it off",
      noLonger(scene, "interrupted", "doctor instance/undo"),
    );
    await follow("doctor instance/finish", "Finish it", gone(world, CF.instance, "finish"));
    const kubeconfig = await world.userWith([
      { apiGroups: ["cf.cs.sap.com"], resources: ["*"], verbs: ["*"] },
      { apiGroups: [""], resources: ["configmaps", "namespaces"], verbs: ["*"] },
    ]);
    await follow(
      "adopt finish --name other",
      "under that name",
      () => world.until(CF.instance, "finish", isUp),
      { kubeconfig },
    );
    expect(cf.platform.calls).toMatchObject({ create: ["instance/finish", "instance/undo"], delete: [] });

    cf.platform.faults.create = { how: "rejected" };
    await givenCf(world, "never", { wait: false });
    await world.until(CF.instance, "never", hasReason("Error"));
    await follow("retry instance/never --recreate", "Set that policy", async () =>
      expect((await prepare("describe instance never")).stdout).toMatch(/Recreate on failure: +yes/),
    );
    await prepare("deprovision never --abandon -y");
    await follow("adopt never", "how to look for it", /Service: +no longer exists/);

    await cf.pause();
    await givenCf(world, "absent", {
      wait: false,
      annotations: { [`${CF_PREFIX}/adopt-cf-resources`]: "adopt" },
    });
    const firstSeen = { type: "Ready", status: "Unknown", reason: "FirstSeen" };
    await world.api.patchStatus(CF.instance, "absent", { observedGeneration: 1, conditions: [firstSeen] });
    await follow("doctor instance/absent", "If the service is gone", gone(world, CF.instance, "absent"));
  },

  "Cloud Foundry fails to create a service": async ({ world, follow }) => {
    const { platform } = await startCf(world);
    platform.faults.create = { how: "rejected" };
    await givenCf(world, "db", { wait: false });
    await world.until(CF.instance, "db", hasReason("Error"));
    await follow("doctor", "drops the message", /^service db$/, {
      program: (args) => printed(args.join(" ")),
    });

    platform.faults.create = { how: "fails" };
    await world.until(CF.instance, "db", ({ status }) => /NotFound/.test(status.conditions[0].message));
    platform.faults.create = undefined;
    await follow("doctor", "a new service helps", () => world.until(CF.instance, "db", isUp));
  },

  "a Cloud Foundry orphan cannot be adopted as it is": async ({ world, follow, prepare, run }) => {
    const { platform } = await startCf(world);
    await givenCf(world, "db");
    await prepare("deprovision db --abandon -y");
    const service = platform.named("instance/db");

    platform.intercept = ({ method }) => (method === "PATCH" ? { status: 502 } : undefined);
    await run("adopt db");
    platform.intercept = undefined;
    await follow("doctor instance/db", "Or drop the object", gone(world, CF.instance, "db"));

    service.metadata.labels[`${CF_PREFIX}/owner`] = "elsewhere";
    await follow("adopt db", "remove its label", () => prepare("adopt db"), {
      fill: { PATCH: "PATCH" },
      program([, , method, path, , body]) {
        expect([method, path]).toEqual(["PATCH", `/v3/service_instances/${service.id}`]);
        platform.update(service, JSON.parse(body));
        return printed();
      },
    });

    await prepare("deprovision db --abandon -y");
    service.last = { type: "create", state: "failed" };
    await follow("adopt db", "how to delete it", `DELETE /v3/service_instances/${service.id}`);
    platform.services.delete(service);
    await follow("adopt db", "close its record", async () =>
      expect((await prepare("get orphans")).stdout).toBe(""),
    );
  },
};
