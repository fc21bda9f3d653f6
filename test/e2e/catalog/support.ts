import { expect } from "vitest";
import { demoCatalog } from "../../../sandbox/broker/catalog.ts";

export const DEFAULT = "servicecatalog.kubernetes.io/is-default-plan";
export const RANK = "kubectl-svcat/default-rank";

/** The stdout of a run that succeeds and has nothing to warn about. */
export async function quietly(world, args, options?) {
  const { code, stdout, stderr } = await world.svcat(args, options);
  expect({ code, stderr }, String(args)).toEqual({ code: 0, stderr: "" });
  return stdout;
}

/** The stderr of a run that is refused with no data printed. */
export async function refused(world, args, expectedCode = 1, options?) {
  const { code, stdout, stderr } = await world.svcat(args, options);
  expect({ code, stdout }, `${args}\n${stderr}`).toEqual({ code: expectedCode, stdout: "" });
  expect(stderr).not.toMatch(/\n\s+at /);
  return stderr;
}

/** A table's rows, keyed by its headers. */
export function rowsOf(table) {
  const [head, ...lines] = table.trimEnd().split("\n");
  const columns = [...head.matchAll(/\S+/g)];
  return lines.map((line) =>
    Object.fromEntries(
      columns.map((column, at) => [column[0], line.slice(column.index, columns[at + 1]?.index).trim()]),
    ),
  );
}

/** The demo catalog as another broker would offer it: the same names under other IDs. */
export function otherCatalog(prefix, mysqlName = "acme-mysql") {
  const [mysql] = demoCatalog().services;
  const plans = mysql.plans.map((plan) => ({ ...plan, id: `${prefix}-${plan.name}` }));
  return { services: [{ ...mysql, id: `${prefix}-mysql`, name: mysqlName, plans }] };
}

/** The Kubernetes names of the plans that are marked as defaults. */
export async function defaults(world, kind = "clusterPlan") {
  const plans = await world.api.list(kind);
  return plans.filter(({ metadata }) => metadata.annotations?.[DEFAULT]).map(({ metadata }) => metadata.name);
}

/** Equal before and after exactly when no class or plan was written. */
export async function versions(world) {
  const lists = await Promise.all(
    ["clusterClass", "clusterPlan", "class", "plan"].map((kind) => world.api.list(kind)),
  );
  return lists.flat().map(({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`);
}

export function annotate(world, kind, name, annotations) {
  return world.api.patch(kind, name, { metadata: { annotations } });
}
