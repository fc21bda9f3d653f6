import { describe, expect } from "vitest";
import { FINALIZER, ledgerRecords, stick } from "../support/trouble.ts";
import { eventually, test, type World } from "../support/world.ts";

async function apply(world: World, what: string) {
  return world.kubectl("apply -f -", { stdin: (await world.svcat(`manifests ${what}`)).stdout });
}

/** Binds the printed roles as docs/access.md says, and returns a way to run commands as that user. */
async function userIn(
  world: World,
  name: string,
  roles: { role: string; namespace?: string; kind?: string }[],
) {
  for (const { role, namespace, kind = "ClusterRole" } of roles) {
    const binding = {
      metadata: { name: `${name}-${role}`, namespace },
      roleRef: { kind, name: role },
      subjects: [{ kind: "User", name }],
    };
    await world.api.create(namespace ? "RoleBinding" : "ClusterRoleBinding", binding);
  }
  return (line: string) => world.svcat(`--as ${name} ${line}`);
}

const breakGlass = [
  { role: "svcat-break-glass" },
  { role: "svcat-ledger-writer", kind: "Role", namespace: "svcat-ledger" },
];

describe("manifests", () => {
  test("rbac gives each role its job, with no warning, and not the others'", async ({ world }) => {
    expect((await apply(world, "rbac")).code).toBe(0);
    const broker = await world.startBroker();
    const operator = await userIn(world, "olga", [{ role: "svcat-catalog-operator" }]);
    const developer = await userIn(world, "dev", [
      { role: "svcat-developer", namespace: world.namespace },
      { role: "svcat-catalog-reader" },
    ]);
    const admin = await userIn(world, "ada", breakGlass);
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
    await apply(world, "rbac");
    expect((await apply(world, "guard")).code).toBe(0);
    const broker = await world.registerBroker();
    for (const name of ["db", "ordinary"]) await world.givenInstance(name);
    const developer = await userIn(world, "dev", [{ role: "svcat-developer", namespace: world.namespace }]);
    const admin = await userIn(world, "ada", breakGlass);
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

    expect((await developer("deprovision ordinary --wait")).code).toBe(0);
    await broker.expectCalls("deprovision");
    expect((await admin("deprovision db --abandon -y")).code).toBe(0);
    expect((await admin("deregister acme --scope cluster --abandon -y")).code).toBe(0);
  });
});
