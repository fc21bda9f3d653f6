import { expect } from "vitest";
import { MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { test } from "../../support/world.ts";
import { defaults, otherCatalog, quietly, refused, versions } from "./support.ts";

const header = "apiVersion: kubectl-svcat/v1\nkind: CatalogDefaults\nclasses:\n";
const file = `${header}- name: acme-mysql
  aliases:
  - db
  provisionParameters:
    location: eastus
    pin: "0123"
  plans:
  - name: premium
    default: true
    bindParameters:
      role: reader
  - name: safe
    copyOf: basic
    provisionParameters:
      backup: true
- name: west
  copyOf: acme-mysql
  type: west-sql
  plans:
  - name: small
    copyOf: basic
    default: true
`;

test("the file round-trips, under another broker's name and IDs too", async ({ world }) => {
  await world.registerBroker();
  await quietly(world, "set default-plan acme-mysql/basic");
  const path = world.file("defaults.yaml", file);

  const before = await versions(world);
  const preview = await quietly(world, `set defaults -f ${path} --dry-run`);
  expect(await versions(world)).toEqual(before);
  const applied = await quietly(world, `set defaults -f ${path}`);
  expect(applied).toBe(preview.replaceAll(" (dry run)", ""));
  expect(applied).toContain("plan/acme-mysql/basic configured cluster-wide\n  default: true -> false\n");
  expect(await defaults(world)).toEqual([expect.stringMatching(/^copy-/), MYSQL_PREMIUM_ID]);
  expect(await quietly(world, "get defaults -o yaml")).toBe(file);

  const after = await versions(world);
  const asWindowsSavesIt = Buffer.from(`\ufeff# ours\n---\n${file}---\n`.replaceAll("\n", "\r\n"), "utf16le");
  expect(await quietly(world, "set defaults -f -", { stdin: asWindowsSavesIt })).toMatch(
    /^(\S+ unchanged\n){5}$/,
  );
  expect(await versions(world)).toEqual(after);

  const json = await quietly(world, "get defaults -o json");
  await world.api.delete("clusterBroker", "acme");
  await world.untilGone("clusterBroker", "acme");
  await world.registerBroker({ name: "other", catalog: otherCatalog("other") });
  await quietly(world, "set defaults -f -", { stdin: json });
  expect(await quietly(world, "get defaults")).toBe(file);

  expect(await quietly(world, "set defaults -f -", { stdin: `${header}- name: db\n` })).toContain(
    "aliases: db -> (not set)",
  );
});

test("a broker and a namespace are named only where they must be", async ({ world }) => {
  await world.registerBroker();
  await world.registerBroker({ name: "other", catalog: otherCatalog("other") });
  await world.registerBroker({ name: "local", scope: "namespace", catalog: otherCatalog("local") });
  const stdin = `${header}- name: acme-mysql\n  broker: other\n  type: a\n- name: acme-mysql\n  namespace: ${world.namespace}\n  type: b\n`;
  expect(await world.svcat("set defaults -f - -n default", { stdin })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("this changes class acme-mysql cluster-wide"),
  });
  expect(await quietly(world, "get defaults")).toBe(stdin);
  expect(await quietly(world, "get defaults --broker other")).toContain("broker: other");
  expect(await refused(world, "set defaults -f -", 1, { stdin: file })).toContain(
    'Add "broker:" with one of acme, other',
  );
});

test("the whole file is checked before the first write", async ({ world }) => {
  await world.registerBroker();
  const before = await versions(world);
  const good = `${header}- name: acme-redis\n  type: cache\n`;
  const cases = [
    ["", "apiVersion: kubectl-svcat/v1"],
    [`${good}- name: acme-mysql\n  alias: [db]\n`, /unknown field "alias".*"aliases"/s],
    [
      `${good}- name: mysql\n- name: acme-mysql\n  plans: [{name: gold}]\n`,
      /no class named "mysql".*no plan named "gold"/s,
    ],
    [`${good}- name: acme-redis\n`, "listed twice"],
    [
      `${good}  plans: [{name: basic, default: true}, {name: nobind, default: true}]\n`,
      "cannot both be the default",
    ],
    [`${good}  aliases: [x]\n- name: acme-mysql\n  aliases: [x]\n`, "would name both"],
    [
      `${good}- name: acme-mysql\n  plans: [{name: basic, provisionParameters: {storageGB: 1}}]\n`,
      "storageGB",
    ],
    [`${good}# ${"x".repeat(4 << 20)}`, "limit of 4 MiB"],
    [
      `${good}  provisionParameters: {a: [${"1234567,".repeat(250_000)}1]}\n`,
      "1536 KiB of provisionParameters",
    ],
    [`${good}  bindParameters: {a: ${"x".repeat(1 << 18)}}\n`, "256 KiB of bindParameters"],
  ];
  await Promise.all(
    cases.map(async ([text, words], at) => {
      expect(await refused(world, `set defaults -f ${world.file(`${at}.yaml`, text)}`)).toMatch(words);
    }),
  );

  const kubeconfig = await world.userWith([
    { resources: ["clusterserviceclasses"], verbs: ["list", "get", "patch"] },
    { resources: ["clusterserviceplans"], verbs: ["list", "get"] },
  ]);
  const stdin = `${good}  plans: [{name: basic, default: true}]\n`;
  expect(await refused(world, "set defaults -f -", 1, { kubeconfig, stdin })).toContain("patch");
  expect(await versions(world)).toEqual(before);
});
