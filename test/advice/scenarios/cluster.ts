import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { WEBHOOK_NAME } from "../../../sandbox/webhook/server.ts";
import { stick } from "../../support/trouble.ts";
import type { Scenarios } from "../scene.ts";
import { givenBroker } from "../support.ts";

export const scenarios: Scenarios = {
  "the kubeconfig is wrong": async ({ world, follow, run }) => {
    const sound = readFileSync(world.kubeconfig, "utf8");
    const kubeconfig = world.file("edited", "clusters: [");
    const broken = await run("get instances", { kubeconfig });
    world.file("edited", sound);
    await follow(broken, "then check it", world.api.access.server);

    const [line, context] = /^current-context: (.*)/m.exec(sound);
    world.file("edited", sound.replace(line, ""));
    await follow("get instances", "To list them", context, { kubeconfig });
  },

  "the API server fails": async ({ world, follow, run, kubeconfigFor }) => {
    const proxy = await world.proxy();
    const whileIt = async (verdict) => {
      proxy.intercept(({ path }) => (path.endsWith("classes") ? verdict : undefined));
      const output = await run("get classes", {
        kubeconfig: kubeconfigFor({ server: proxy.url }),
        hurried: true,
      });
      proxy.intercept();
      return output;
    };
    await follow(await whileIt({ status: 500 }), "the server's health", "readyz check passed");
    await follow(await whileIt("reset"), "the cluster is up", proxy.url);
    await follow(
      await whileIt({ status: 404, body: "404 page not found" }),
      "the cluster you meant",
      /^\* /m,
    );
  },

  "a namespace is missing, or being deleted": async ({ world, follow, prepare }) => {
    await givenBroker(world);
    await follow("doctor -n nowhere", "See which do", world.namespace);
    const provision = "provision db --plan acme-mysql/basic -n nowhere --dry-run=server";
    await follow(provision, "or create it", () => prepare(provision));

    await world.api.create("configMap", { metadata: { name: "held", finalizers: ["example.com/backup"] } });
    await world.api.delete("namespace", world.namespace);
    await follow("doctor", "See what it still waits for", /Status: +Terminating/);
  },

  "the user lacks a right": async ({ world, follow }) => {
    await givenBroker(world);
    await Promise.all([world.givenInstance("db"), world.givenInstance("other")]);
    const { namespace } = world;
    const reader = await world.userWith([{ resources: ["serviceinstances"], verbs: ["get"], namespace }]);
    await follow("get instances", "the rights you have", /serviceinstances.*\[get\]/, { kubeconfig: reader });
    const abandon = "deprovision db --abandon -y --operator service-catalog";
    await follow(abandon, "svcat-break-glass has them", "name: svcat-break-glass", { kubeconfig: reader });
    const owner = await world.userWith([{ resources: ["*"], verbs: ["*"] }]);
    await follow(abandon, "the ledger needs", "configmaps", { kubeconfig: owner });
  },

  "the webhook is down": async ({ world, follow, run }) => {
    const broker = await givenBroker(world);
    await Promise.all([world.givenInstance("db"), world.givenInstance("stuck")]);
    await stick(world, broker, "instance", "stuck");
    broker.allow("deprovision");
    const service = { name: "webhook", namespace: "kube-system" };
    for (const kind of ["mutatingWebhookConfiguration", "validatingWebhookConfiguration"]) {
      const { webhooks } = await world.api.get(kind, WEBHOOK_NAME);
      const moved = webhooks.map((hook) => ({ ...hook, clientConfig: { service } }));
      await world.api.patch(kind, WEBHOOK_NAME, { webhooks: moved });
    }
    await expect.poll(async () => (await run("doctor")).stdout).toContain("every change is refused");

    await follow("touch instance db", "Restore the webhook's pod", WEBHOOK_NAME);
    await follow("doctor", "Restore the pods", "kube-system");
    await follow("doctor", "save its configuration", /kind: MutatingWebhook.*kind: ValidatingWebhook/s);
    await follow("doctor", "and then remove it", () =>
      expect.poll(async () => (await run("touch instance db --dry-run=server")).code).toBe(0),
    );
  },
};
