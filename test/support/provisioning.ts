import { expect } from "vitest";
import { demoCatalog, MYSQL_BASIC_ID, MYSQL_ID } from "../../sandbox/broker/catalog.ts";

const DEFAULT_MARK = "servicecatalog.kubernetes.io/is-default-plan";

/** Runs a command line that must succeed. */
export async function succeeds(world, args, options?) {
  const result = await world.svcat(args, options);
  expect(result.code, result.stderr).toBe(0);
  return result;
}

/** Runs a command line that must fail with this code, print no data, and say each of these things. */
export async function fails(world, args, code, said, options?) {
  const result = await world.svcat(args, options);
  for (const words of [said].flat()) expect(result.stderr).toContain(words);
  expect(result, result.stderr).toMatchObject({ code, stdout: "" });
  return result;
}

export function markDefault(world, plan = MYSQL_BASIC_ID, value: string | null = "true") {
  return world.api.patch("clusterPlan", plan, { metadata: { annotations: { [DEFAULT_MARK]: value } } });
}

export function setDefaults(world, { ofClass, ofPlan }: { ofClass?: object; ofPlan?: object }) {
  const set = (kind, name, value) =>
    value && world.api.patch(kind, name, [{ op: "add", path: "/spec/defaultProvisionParameters", value }]);
  return Promise.all([set("clusterClass", MYSQL_ID, ofClass), set("clusterPlan", MYSQL_BASIC_ID, ofPlan)]);
}

/** The demo catalog, with these schemas on acme-mysql/basic. */
export function catalogWith({ create, update, bind }: { create?: object; update?: object; bind?: object }) {
  const catalog = demoCatalog();
  const { schemas } = catalog.services[0].plans[0];
  if (create) schemas.service_instance.create = { parameters: create };
  if (update) schemas.service_instance.update = { parameters: update };
  if (bind) schemas.service_binding = { create: { parameters: bind } };
  return catalog;
}

/** Another vendor's MySQL, with one plan. */
export function otherCatalog(name = "zeta-sql") {
  const plans = [{ id: "other-plan", name: "standard", description: "The only one" }];
  return {
    services: [{ id: "other", name, description: "Another MySQL", bindable: true, tags: ["MySQL"], plans }],
  };
}

export function givenSecret(world, name, stringData) {
  return world.api.create("secret", { metadata: { name }, stringData });
}
