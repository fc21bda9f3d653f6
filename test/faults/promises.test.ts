// The matrix is green, so only these show that its checks can fail.

import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import {
  brokenCommands,
  bystanderChanges,
  keptSecrets,
  leakedCredentials,
  lostThoughHeld,
  refusedNames,
  unannouncedLosses,
  unfoundedClaims,
} from "./promises.ts";

const object = (name) => ({ kind: "ServiceInstance", metadata: { name, uid: name, resourceVersion: "1" } });
const record = (name, uid = name) => ({ uid, object: { name } });
const request = (fields) => ({
  method: "POST",
  isWrite: true,
  path: "/api/v1/configmaps",
  query: new URLSearchParams(),
  headers: {},
  content: "",
  ...fields,
});

/** One service, for which every holder stands. */
const change = (holders, services, remaining = []) => ({
  before: { services: ["id"], holders },
  after: { services, holders: remaining },
  standsFor: () => true,
});
const db = object("db");
const [lost, kept] = [change([db], []), change([db], ["id"])];

test("11: a loss must be announced, by its name", () => {
  expect(unannouncedLosses(lost, "note: deleting instance/db destroys its service")).toEqual([]);
  expect(unannouncedLosses(lost, "note: deleting instance/other destroys its service")).toEqual(["id"]);
  expect(unannouncedLosses(lost, "Waiting for instance/db to be deleted")).toEqual(["id"]);
});

test("12: a service must outlive one of two holders", () => {
  expect(lostThoughHeld(change([db, record("db")], []))).toEqual([]);
  expect(lostThoughHeld(change([db, record("db", "earlier")], []))).toEqual(["id"]);
  expect(lostThoughHeld(change([db], [], [db]))).toEqual(["id"]);
});

test("13: printed commands must parse, and printed names be accepted", async () => {
  expect(await brokenCommands("Next:\n  svcat purge orphan db -n shop\n  svcat adopt --help")).toEqual([]);
  for (const line of ["purge orphn db", "adopt db --cascade", "adopt", "adopt db --timeout soon"])
    expect(await brokenCommands(`  svcat ${line}`), line).toHaveLength(1);

  const refused = (objects, code, stderr) =>
    refusedNames("instance/db created", objects, async () => ({ code, stderr }));
  expect(await refused([], 1, "not found")).toEqual([]);
  expect(await refused([db], 1, "not found")).toHaveLength(1);
  expect(await refused([], 2, "unknown kind")).toHaveLength(1);
});

test("14: another operator's object must get no write, and stay as it is", () => {
  const was = { ...db, apiVersion: "other.test/v1" };
  expect(bystanderChanges(was, was, [request({})])).toEqual([]);
  expect(bystanderChanges(was, was, [request({ path: "/apis/other.test/v1/things" })])).toHaveLength(1);
  expect(bystanderChanges(was, undefined, [])).toHaveLength(1);
});

test("15: credentials are found in any encoding, anywhere but at their own address", () => {
  const value = "p&ss word";
  const leaks = (texts, ...requests) =>
    leakedCredentials([{ value, mayGoTo: ({ origin }) => origin === "login" }], texts, requests.map(request));
  const form = `${new URLSearchParams({ password: value })}`;
  expect(leaks(["nothing"], { origin: "login", content: form })).toEqual([]);
  expect(leaks([`error: ${value}`, btoa(value)])).toHaveLength(2);
  const snapshot = JSON.stringify({ binaryData: { catalog: gzipSync(value).toString("base64") } });
  const headers = { authorization: `Basic ${btoa(`me:${value}`)}` };
  expect(leaks([], { origin: "api", content: form }, { content: snapshot }, { headers })).toHaveLength(3);
});

test("16: each claim must agree with the backend", () => {
  const gone = ["instance/db deleted", "orphan/db purged", "old credentials of binding/app revoked"];
  const there = [
    "instance/db abandoned; id=1",
    "instance/db retained; the object is gone",
    "instance/db set to retain",
  ];
  const taken = ["instance/db adopted", "instance/db moved to namespace shop"];
  const stdout = [...gone, ...there, ...taken].join("\n");
  expect(unfoundedClaims(lost, [], stdout)).toEqual([...there, ...taken]);
  expect(unfoundedClaims(kept, ["id"], stdout)).toEqual([...gone, ...taken]);
  expect(unfoundedClaims(change([record("db")], ["id"], [db]), ["id"], stdout)).toEqual(gone);
  expect(unfoundedClaims(lost, ["id"], gone[0]), "said too soon").toEqual([gone[0]]);
  expect(keptSecrets('binding/app abandoned; its Secret "app" is kept')).toEqual(["app"]);
});
