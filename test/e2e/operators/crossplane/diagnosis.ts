import { describe, expect } from "vitest";
import { ignore } from "../../../../sandbox/api/client.ts";
import { defineKind } from "../../../../sandbox/api/kinds.ts";
import { installCrds } from "../../../../sandbox/cluster/crds.ts";
import {
  CREDENTIALS,
  deleteNamespace,
  providerConfig,
} from "../../../../sandbox/operators/crossplane/install.ts";
import {
  CONFIG,
  EXTERNAL_NAME,
  MANAGED,
  MANAGED_FINALIZER,
  PAUSED,
  PLATFORM,
} from "../../../../sandbox/operators/crossplane/kinds.ts";
import type { World } from "../../../support/test-world.ts";
import { FOREIGN, fails, given, LATER, refuses, succeeds, svcat } from "../support.ts";
import {
  annotate,
  DATABASE,
  givenComposite,
  givenDatabase,
  givenManaged,
  hurried,
  orphans,
  reports,
  test,
} from "./fixture.ts";

async function codes(world: World, args = "doctor", options?) {
  const { findings } = JSON.parse((await svcat(world, `${args} -o json`, options)).stdout);
  return findings.map(({ code }) => code).sort();
}

describe("doctor", () => {
  test("names what stops a resource, and retry carries on once that is fixed", async ({
    world,
    provider,
  }) => {
    const using = (name) => ({ providerConfigRef: { kind: "ClusterProviderConfig", name } });
    await world.api.create(CONFIG.cluster, providerConfig("bare", { ...CREDENTIALS, name: "lost" }));
    await world.api.create(CONFIG.cluster, providerConfig("wrong", { ...CREDENTIALS, name: "wrong" }));
    const stringData = { ...provider.platform.login, password: "stale" };
    await world.api.create("secret", { metadata: { ...CREDENTIALS, name: "wrong" }, stringData });
    const pending = { "crossplane.io/external-create-pending": "2020-01-01T00:00:00Z" };
    const broken = [
      ["no-config", "not found", using("lost")],
      ["no-secret", "not found", using("bare")],
      ["wrong", "authentication failed", using("wrong")],
      ["absent", "does not exist", { managementPolicies: ["Observe"] }],
      ["unknown", "cannot determine", {}, pending],
    ];
    for (const [name, , spec, annotations] of broken)
      await givenDatabase(world, name, spec, { annotations, wait: false });
    await Promise.all([
      givenDatabase(world, "paused"),
      givenDatabase(world, "held", {}, { finalizers: [FOREIGN] }),
    ]);
    await annotate(world, MANAGED.database, "paused", { [PAUSED]: "true" });
    await world.api.delete(MANAGED.database, "held");
    for (const [name, words] of broken) await world.until(MANAGED.database, name, reports(words));

    expect(await codes(world, "doctor", LATER)).toEqual([
      "creation-unknown",
      "credentials-secret-missing",
      "foreign-finalizer",
      "paused",
      "provider-config-missing",
      "reconcile-failed",
      "reconcile-failed",
    ]);
    const { stdout } = await svcat(world, "doctor", LATER);
    for (const words of [
      "refuses the provider's credentials",
      "there is none of that name",
      "even Crossplane's",
    ])
      expect(stdout).toContain(words);
    expect(await fails(world, "wait database/unknown")).toContain("failed (CreationUnknown)");
    expect(await refuses(world, "retry database/unknown")).toContain("Look for it on the platform");
    expect(await refuses(world, "retry database/paused")).toContain("it is paused");

    expect(await fails(world, "retry database/no-config --timeout 300ms", 4)).toContain(
      "retrying the reconcile",
    );
    await world.api.create(CONFIG.cluster, providerConfig("lost", CREDENTIALS));
    await succeeds(world, "retry database/no-config");
    expect(Object.keys(await provider.platform.contents()).sort()).toEqual([
      "database/held",
      "database/no-config",
      "database/paused",
    ]);
  });

  test("finds the failing leaf, a stopped controller, and a namespace that hangs", async ({
    world,
    provider,
    core,
  }) => {
    const namespace = await world.newNamespace();
    const [{ Database: leaf }] = await Promise.all([
      givenComposite(world, "shop", "strict"),
      givenDatabase(world, "lone", {}, { namespace }),
    ]);
    const before = await provider.platform.contents();
    const spec = { databaseName: "odd", crossplane: { compositionRef: { name: "nowhere" } } };
    await given(world, PLATFORM.database, "odd", spec, { wait: false });
    await world.until(PLATFORM.database, "odd", reports("not found"));
    expect((await svcat(world, "doctor appdatabase/odd")).stdout).toContain("its Composition is missing");

    const proxy = await world.proxy();
    proxy.intercept(({ path }) =>
      /postgresql\.sql\.m\..*\/databases/.test(path) ? { status: 500 } : undefined,
    );
    expect(await codes(world, "doctor", proxy)).toEqual(["compose-failed", "kind-unreadable"]);

    await deleteNamespace(world.api, namespace);
    // As Kubernetes does, five seconds later.
    await world.api.delete(MANAGED.database, "lone", { namespace });
    await world.api.delete("secret", CREDENTIALS.name, CREDENTIALS);
    await world.until(MANAGED.database, leaf, reports("not found"));
    expect(await codes(world, "doctor appdatabase/shop")).toEqual(["credentials-secret-missing"]);
    expect(await succeeds(world, "describe resource appdatabase/shop")).toContain(
      `└─ ${DATABASE}/${leaf}: ReconcileError: connect failed`,
    );
    expect(await succeeds(world, "get resources --stuck")).toContain(`${DATABASE}/${leaf}`);
    expect(await refuses(world, "retry appdatabase/shop")).toContain(`retry ${DATABASE}/${leaf}`);

    await expect.poll(() => codes(world, `doctor -n ${namespace}`)).toEqual(["namespace-blocks-provider"]);
    await succeeds(
      world,
      `deprovision --abandon --stuck -n ${namespace} --older-than 0s --operator crossplane -y`,
    );
    expect([await orphans(world), await provider.platform.contents()]).toEqual([["Database/lone"], before]);

    await Promise.all([provider.stop(), core.stop()]);
    await world.api.patch(MANAGED.database, leaf, { spec: { forProvider: { connectionLimit: 3 } } });
    expect((await svcat(world, "doctor appdatabase/shop", LATER)).stdout).toContain(
      "the provider of postgresql.sql.m.crossplane.io has stopped",
    );
    await world.api.patch(PLATFORM.database, "shop", { spec: { connectionLimit: 3 } });
    expect((await svcat(world, "doctor appdatabase/shop", LATER)).stdout).toContain(
      "Crossplane itself has stopped",
    );
  });

  test("says that a provider was removed first, whose resources can still be abandoned", async ({
    world,
  }) => {
    // Removing a provider deletes its CRDs, so this one has a kind of its own.
    const bucket = { ...MANAGED.database, ...defineKind("s3.aws.m.upbound.io/v1beta1", "Bucket", true) };
    await installCrds(world.api, { kinds: [bucket] });
    const metadata = {
      wait: false,
      finalizers: [MANAGED_FINALIZER],
      annotations: { [EXTERNAL_NAME]: "photos" },
    };
    await givenManaged(world, bucket, "photos", { forProvider: { region: "eu-west-1" } }, metadata);
    await world.api.delete("customResourceDefinition", "buckets.s3.aws.m.upbound.io");
    await world.until(bucket, "photos", ({ metadata }) => metadata.deletionTimestamp);

    const { stdout } = await svcat(world, "doctor bucket/photos");
    expect(stdout).toMatch(/was removed before its resources.*install it again.*DESTROYS the data/s);
    const abandoned = await hurried(
      world,
      "deprovision --abandon --stuck --older-than 0s --operator crossplane -y",
    );
    expect(abandoned.code, abandoned.stderr).toBe(0);
    expect(await world.api.list(bucket).catch(() => [])).toEqual([]);
    // Kubernetes would take five seconds to see that none is left.
    const released = { metadata: { finalizers: null } };
    await world.api
      .patch("customResourceDefinition", "buckets.s3.aws.m.upbound.io", released)
      .catch(ignore(404));
    expect(await succeeds(world, "describe orphan photos")).toContain('Delete the Bucket "eu-west-1/photos"');
    await expect.poll(() => refuses(world, "adopt photos")).toContain("is not installed");
  });
});
