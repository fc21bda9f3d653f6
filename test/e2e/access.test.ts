import { describe, expect } from "vitest";
import { applyRoles, BREAK_GLASS, developerIn, userIn } from "../support/roles.ts";
import { FINALIZER, ledgerRecords, stick } from "../support/trouble.ts";
import { eventually, test } from "../support/world.ts";

describe("manifests", () => {
  test("rbac gives each role its job, with no warning, and not the others'", { tags: ["long"] }, async ({
    world,
  }) => {
    await applyRoles(world);
    const broker = await world.startBroker();
    const operator = await userIn(world, "olga", [{ role: "svcat-catalog-operator" }]);
    const developer = await userIn(world, "dev", developerIn(world.namespace));
    const admin = await userIn(world, "ada", BREAK_GLASS);
    const succeeds = async (user, line) => {
      const { code, stderr } = await user(line);
      expect([
        line,
        code,
        stderr.match(/^(warning|error): .*(may not|forbidden|only on this machine).*/m)?.[0],
      ]).toEqual([line, 0, undefined]);
    };

    await succeeds(operator, `register acme --scope cluster --url ${broker.url} --wait`);
    await succeeds(operator, "set default-plan acme-mysql/premium");
    for (const line of [
      "provision db --type mysql --wait",
      "bind db --wait",
      "describe binding db",
      "unbind db --wait",
    ])
      await succeeds(developer, line);
    await broker.expectCalls("provision", "bind", "unbind");

    const refused = await Promise.all([
      developer("set default-plan acme-mysql/basic"),
      developer("get instances -A"),
      operator("deprovision db"),
      admin(`register other --url ${broker.url}`),
    ]);
    expect(refused.map(({ code, stderr }) => [code, /forbidden/.test(stderr)])).toEqual(
      Array(4).fill([1, true]),
    );

    await stick(world, broker, "instance", "db");
    expect(await admin("doctor -A")).toMatchObject({ code: 1, stderr: "" });
    await succeeds(admin, "deprovision --abandon --stuck -A --older-than 0s -y");
    expect(await ledgerRecords(world)).toMatchObject([{ by: "ada" }]);
    broker.answer({});
    await succeeds(admin, "purge orphan db -y");
    await broker.expectCalls("deprovision");
    await succeeds(operator, "deregister acme --scope cluster --wait");
  });

  test("guard keeps every tool from removing the finalizer without the verb, while the controller works", async ({
    world,
    skip,
  }) => {
    const { minor } = await world.api.request("GET", "/version");
    skip(Number.parseInt(minor, 10) < 30, "admission policies need Kubernetes 1.30");
    await applyRoles(world);
    const guard = { stdin: (await world.svcat("manifests guard")).stdout };
    expect((await world.kubectl("apply -f -", guard)).code).toBe(0);
    const broker = await world.registerBroker();
    for (const name of ["db", "ordinary"]) await world.givenInstance(name);
    const developer = await userIn(world, "dev", [{ role: "svcat-developer", namespace: world.namespace }]);
    const admin = await userIn(world, "ada", BREAK_GLASS);
    const patch = (body, ...flags) =>
      world.kubectl([
        "--as",
        "dev",
        "patch",
        "serviceinstances.servicecatalog.k8s.io",
        "db",
        "--type=merge",
        "-p",
        JSON.stringify(body),
        ...flags,
      ]);
    const strip = { metadata: { finalizers: null } };
    await eventually("the policy", async () =>
      (await patch(strip, "--dry-run=server")).stderr.includes("abandon"),
    );

    expect((await patch(strip)).stderr).toContain('needs the RBAC verb "abandon"');
    expect(await developer("deprovision db --abandon -y")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining('needs the RBAC verb "abandon"'),
    });
    expect((await patch({ metadata: { labels: { still: "editable" } } })).code).toBe(0);
    expect((await world.api.get("instance", "db"))?.metadata.finalizers).toEqual([FINALIZER]);

    // A wildcard covers the status too. The second role is that of Service Catalog's own pre-delete job.
    const ordinary = ["get", "list", "create", "update", "patch", "delete"];
    const replace = async (resources, verbs, ...flags) =>
      world.kubectl(["replace", "-f", "-", ...flags], {
        kubeconfig: await world.userWith([{ resources, verbs }]),
        stdin: JSON.stringify(await world.api.get("instance", "db"), (key, value) =>
          key === "finalizers" ? [] : value,
        ),
      });
    const uninstall = () => replace(["serviceinstances"], ["get", "list", "update"]);
    expect((await replace(["*"], ordinary)).stderr).toContain('needs the RBAC verb "abandon"');
    expect((await uninstall()).stderr).toContain('needs the RBAC verb "abandon"');
    expect(await replace(["*"], ["*"], "--dry-run=server")).toMatchObject({ code: 0 });

    expect((await developer("deprovision ordinary --wait")).code).toBe(0);
    await broker.expectCalls("deprovision");
    expect((await admin("deprovision db --abandon -y")).code).toBe(0);
    expect((await admin("deregister acme --scope cluster --abandon -y")).code).toBe(0);
    expect((await world.kubectl("delete -f -", guard)).code).toBe(0);
  });
});
