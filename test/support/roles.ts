import { expect } from "vitest";
import { defineKind } from "../../sandbox/api/kinds.ts";
import { eventually } from "../../sandbox/waiting.ts";
import type { World } from "./test-world.ts";

export const SUBMITTED_RECORD = defineKind("ledger.kubectl-svcat/v1", "SubmittedRecord", false);

async function takesSubmissions(world: World): Promise<boolean> {
  const { groups } = await world.api.request("GET", "/apis");
  return groups.some(({ name }) => name === "ledger.kubectl-svcat");
}

/** Applies what `manifests rbac` prints. A wipe spares CRDs, so its CRD is removed when the test ends. */
export async function applyRoles(world: World): Promise<void> {
  const { stdout } = await world.svcat("manifests rbac");
  expect(await world.kubectl("apply -f -", { stdin: stdout })).toMatchObject({ code: 0, stderr: "" });
  world.onCleanUp(async () => {
    for (const { metadata } of await world.api.list(SUBMITTED_RECORD))
      await world.api.patch(SUBMITTED_RECORD, metadata.name, { metadata: { finalizers: null } });
    await world.api.delete("customResourceDefinition", "submittedrecords.ledger.kubectl-svcat");
    await eventually("the CRD to go", async () => !(await takesSubmissions(world)));
  });
  await eventually("the CRD to be served", () => takesSubmissions(world));
}

interface Bound {
  role: string;
  namespace?: string;
  kind?: string;
}

export const developerIn = (namespace: string): Bound[] => [
  { role: "svcat-developer", namespace },
  { role: "svcat-catalog-reader" },
];

export const BREAK_GLASS: Bound[] = [
  { role: "svcat-break-glass" },
  { role: "svcat-ledger-writer", kind: "Role", namespace: "svcat-ledger" },
];

/** Binds the printed roles as docs/access.md says, and returns a way to run commands on that user's machine. */
export async function userIn(world: World, name: string, roles: Bound[]) {
  for (const { role, namespace, kind = "ClusterRole" } of roles) {
    const binding = {
      metadata: { name: `${name}-${role}`, namespace },
      roleRef: { kind, name: role },
      subjects: [{ kind: "User", name }],
    };
    await world.api.create(namespace ? "RoleBinding" : "ClusterRoleBinding", binding);
  }
  const env = { XDG_STATE_HOME: `${world.stateHome}-of-${name}` };
  return (line: string) => world.svcat(`--as ${name} ${line}`, { env });
}
