import { expect } from "vitest";
import { defineKind } from "../../../sandbox/api/kinds.ts";
import { installCrds } from "../../../sandbox/cluster/crds.ts";
import {
  CORE,
  crossplaneCrds,
  IN_USE,
  MANAGED,
  PAUSED,
  PLATFORM,
} from "../../../sandbox/operators/crossplane/kinds.ts";
import {
  givenComposite,
  givenDatabase,
  reports,
  startCore,
  startProvider,
} from "../../e2e/operators/crossplane/fixture.ts";
import { isUp } from "../../e2e/operators/support.ts";
import type { Scenarios } from "../scene.ts";
import { annotate, gone, LATER, noLonger } from "../support.ts";

/** Its kinds stay installed. */
export const runOrder = 1;

export const scenarios: Scenarios = {
  "Crossplane's resources are in trouble": async (scene) => {
    const { world, follow } = scene;
    const { database } = MANAGED;
    await Promise.all(crossplaneCrds().map((set) => installCrds(world.api, set)));
    const [provider] = await Promise.all([startProvider(world), startCore(world)]);

    const annotations = { "crossplane.io/external-create-pending": "2020-01-01T00:00:00Z" };
    await givenDatabase(world, "db", {}, { annotations, wait: false });
    await world.until(database, "db", reports("cannot determine"));
    await follow("doctor database/db", "Only then", () => world.until(database, "db", isUp));
    await annotate(world, database, "db", { [PAUSED]: "true" });
    await follow("doctor database/db", "To resume", noLonger(scene, "paused", "doctor database/db"));

    const of = { apiVersion: database.apiVersion, kind: "Database", resourceRef: { name: "db" } };
    await world.api.create(CORE.usage, { metadata: { name: "keep" }, spec: { of, replayDeletion: true } });
    await world.until(database, "db", ({ metadata }) => metadata.labels?.[IN_USE]);
    expect(
      (await world.kubectl("delete databases.postgresql.sql.m.crossplane.io db --dry-run=server")).stderr,
    ).toContain("in-use");
    const inUse = await scene.run("doctor database/db");
    await follow(inUse, "REPLAY", noLonger(scene, "REPLAY", "doctor database/db"));
    await follow(inUse, "remove the Usage", gone(world, CORE.usage, "keep"));

    const { Database: part } = await givenComposite(world, "shop", "strict");
    await follow(
      `deprovision database/${part} --abandon -y`,
      "To abandon that",
      gone(world, PLATFORM.database, "shop"),
    );

    provider.settings.hasManagementPolicies = false;
    await provider.restart();
    await follow("set deletion-policy database/db retain", "reconciled again", "set to delete");

    await provider.stop();
    await world.api.patch(database, "db", { spec: { forProvider: { connectionLimit: 1 } } });
    await world.api.create(CORE.provider, {
      metadata: { name: "provider-sql" },
      spec: { package: "sandbox.invalid/sql:v1" },
    });
    await world.api.patchStatus(CORE.provider, "provider-sql", {
      conditions: [{ type: "Healthy", status: "False" }],
    });
    const labels = { app: "crossplane" };
    await world.api.create(defineKind("apps/v1", "Deployment", true), {
      metadata: { name: "crossplane" },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: "core", image: "core" }] } },
      },
    });
    const stopped = await scene.run("doctor --operator crossplane", LATER);
    await follow(stopped, "its pod is running", "No resources found");
    await follow(stopped, "See why:", /Name: +provider-sql/);
    await follow(stopped, "why it has none", /Name: +crossplane/);
    expect(Object.keys(await provider.platform.contents()).sort()).toEqual(["database/db", "database/shop"]);
  },
};
