import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { hasReason, isReady } from "../../support/conditions.ts";
import { markDefault } from "../../support/provisioning.ts";
import type { Scenarios } from "../scene.ts";
import { annotate, givenBroker, givenOrphan, gone, noLonger } from "../support.ts";

const manifest = (spec: object, annotations = {}) =>
  JSON.stringify({
    apiVersion: "servicecatalog.k8s.io/v1beta1",
    kind: "ServiceInstance",
    metadata: { name: "db", annotations },
    spec,
  });

export const scenarios: Scenarios = {
  "a namespace's own catalog is asked for what it lacks": async ({ world, follow, prepare, run }) => {
    await follow("provision x", "See the brokers", "No brokers found", { answers: [] });
    const broker = await givenBroker(world, { scope: "namespace" });
    await follow("describe class nothing", "See what is on offer", "acme-redis");
    // A filter that matches nothing is no error.
    for (const listing of ["get classes --broker", "get plans --class", "get types -b", "marketplace -b"]) {
      const stderr = expect.stringMatching(/^warning: .* named "nothing"/m);
      expect(await run(`${listing} nothing -o json`)).toMatchObject({ code: 0, stdout: "[]\n", stderr });
    }
    await follow("describe plan nothing", "See what is on offer", "premium");
    await follow("describe plan acme-mysql/nothing", "See its plans", "premium");
    await follow("provision x", "See what is on offer", "acme-mysql");
    await follow("provision x --class acme-mysql --broker nothing", "List the brokers", broker.url);
    await follow("provision x --type nothing", "List the types", "redis");
    await follow("provision x --plan acme-mysql/basic -p storageGB=1", "See what it takes", "storageGB");
    await follow(
      "provision x --plan acme-mysql/basic --external-id a --dry-run",
      "use adopt",
      "--external-id",
    );
    await follow("create class copy --from acme-mysql", "store defaults", "--provision-params");
    await follow(`register acme --url ${broker.url}/other`, "To see it", broker.url);

    const chooses = (name: string) => () => prepare(`provision x --class ${name} --dry-run`);
    await follow("provision x --class acme-mysql", "choose for everyone", chooses("acme-mysql"));
    await follow("set class acme-redis --default", "Leave out --default", chooses("acme-redis"));
    await follow("unset default-plan --type redis", "To unmark it", async () =>
      expect((await run("provision x --class acme-redis --dry-run")).stderr).toContain("no default"),
    );
    await prepare("set plan acme-redis/basic --type cache");
    await follow("set plan acme-redis/nobind --type cache", "See its plans", /basic.*\n.*nobind/);

    await world.givenInstance("sealed", { scope: "namespace", class: "acme-redis", plan: "nobind" });
    await follow("bind sealed", "See the other plans", /^basic /m);
  },

  "manifests ask for what only a command can do": async ({ world, follow, prepare }) => {
    await givenBroker(world, { scope: "namespace" });
    await world.givenInstance("db", { scope: "namespace" });
    const premium = manifest({ serviceClassExternalName: "acme-mysql", servicePlanExternalName: "premium" });
    await follow("resolve", "Change it first", () => prepare("resolve", { stdin: premium }), {
      stdin: premium,
    });
    await world.until("instance", "db", isReady);

    const retained = manifest({ serviceType: "mysql" }, { "kubectl-svcat/deletion-policy": "retain" });
    await follow("resolve", "put it in force", "set to retain", { stdin: retained });
    const fill = { FILE: world.file("app.json", retained) };
    await follow("resolve", "name a file", "serviceClassExternalName", { answers: [], fill });
  },

  "the guided provision prints its own command": async ({ world, follow }) => {
    await givenBroker(world, { scope: "namespace" });
    const answers: [string, string][] = [["basic", "\r"]];
    await follow("provision db -p storageGB=7", "without the questions", "instance/db unchanged", {
      answers,
    });
  },

  "stored settings contradict each other, or are damaged": async (scene) => {
    const { world, follow, prepare, run } = scene;
    await givenBroker(world);
    await Promise.all([markDefault(world, MYSQL_BASIC_ID), markDefault(world, MYSQL_PREMIUM_ID)]);
    await follow("doctor", "Keep one", noLonger(scene, "each marked"));

    await annotate(world, "clusterClass", MYSQL_ID, { "kubectl-svcat/aliases": "sql,acme-redis" });
    await follow("doctor", "Remove it", async () => {
      await noLonger(scene, "its alias")();
      await prepare("get class sql");
    });

    for (const key of [
      "kubectl-svcat/aliases",
      "kubectl-svcat/default-bind-parameters",
      "kubectl-svcat/default-secret-transforms",
      "kubectl-svcat/default-rank",
      "servicecatalog.kubernetes.io/is-suggested-plan",
      "servicecatalog.kubernetes.io/is-default-plan",
    ]) {
      await annotate(world, "clusterPlan", MYSQL_BASIC_ID, {
        [key]: key.endsWith("aliases") ? "," : "[damaged",
      });
      await follow("doctor", "can remove it", noLonger(scene, key));
    }

    await follow("set defaults -f -", "Start from", "name: acme-mysql", { stdin: "{}" });

    await prepare("create plan safe --from acme-mysql/basic --scope cluster");
    await follow(
      "create plan safe --from acme-mysql/basic --scope cluster --type other",
      "change that one",
      "--type",
    );
    const copy = "create class cache --from acme-redis --scope cluster";
    const refused = await run(`${copy} --default`);
    await prepare(copy);
    await follow(refused, "Leave out --default", "plan/cache/basic is now the default");
  },

  "someone unmarks a plan at the same time": async ({ world, follow, prepare, kubeconfigFor }) => {
    await givenBroker(world);
    await prepare("set default-plan acme-redis/basic --scope cluster");
    const proxy = await world.proxy();
    proxy.intercept(async ({ isWrite }, forward) => {
      if (isWrite) await forward().then(() => markDefault(world, MYSQL_BASIC_ID, null));
      return undefined;
    });
    const kubeconfig = kubeconfigFor({ server: proxy.url });
    await follow("set default-plan acme-mysql/basic --scope cluster", "See the defaults", "acme-redis", {
      kubeconfig,
    });
  },

  "the broker withdraws and renames what is in use": async (scene) => {
    const { world, follow, prepare } = scene;
    const broker = await givenBroker(world);
    await Promise.all([
      world.givenInstance("db"),
      world.givenInstance("big", { plan: "premium" }),
      world.givenInstance("cache", { class: "acme-redis" }),
      givenOrphan(scene, "lost", { plan: "premium" }),
      markDefault(world, MYSQL_PREMIUM_ID),
    ]);
    const copy = await prepare(
      "create plan copy --from acme-mysql/premium --scope cluster -o jsonpath={.metadata.name}",
    );
    broker.setCatalog(({ services }) => {
      services.pop();
      services[0].plans.pop();
      services[0].plans[0].name = "small";
    });
    await world.relist();

    await follow("doctor", "Once no instance uses it", gone(world, "clusterPlan", copy.stdout.trim()));
    await follow("doctor", "or unmark it", noLonger(scene, "marked as the default"));
    await follow("doctor", "To move on", /^small /m);
    await follow("doctor", "keep the old name", () => prepare("get plan acme-mysql/basic"));
    await follow("provision x --plan acme-mysql/premium", "still on offer", /^small /m);
    await follow("provision x --class acme-redis", "still on offer", "acme-mysql");
    await follow("provision x --type redis", "See what is on offer", "acme-mysql");
    await follow("adopt lost", "With --plan", /^small /m);
    await follow("adopt lost", "can copy the plan", () => prepare("adopt lost"));

    await world.givenInstance("typo", { plan: "nothing", wait: false });
    await world.until("instance", "typo", hasReason("ReferencesNonexistentServicePlan"));
    await follow("doctor instance/typo", "See what is on offer", "small");
  },
};
