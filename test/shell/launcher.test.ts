import {
  chmodSync,
  chownSync,
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bin, engines } from "../../package.json";
import { condaTool, findConda } from "../../sandbox/tools.ts";
import { scratch } from "../k8s/support.ts";
import { ROOT, SVCAT, startProgram } from "../support/cli.ts";

/** A copy of the program that has run once, and the cache entry that the run left. */
async function installed() {
  const { path } = scratch();
  for (const name of ["bin", "dist"]) cpSync(join(ROOT, name), path(`package/${name}`), { recursive: true });
  const files = () => readdirSync(path("package"), { recursive: true }).sort();
  const shipped = files();
  const env = { XDG_CACHE_HOME: path("cache") };
  const run = (args = "version -c") => startProgram(path("package/bin/svcat.cjs"), args, { env }).result;
  const expected = await run();
  await run("vresion");
  expect(files(), "the install directory").toEqual(shipped);
  const cache = path(`cache/kubectl-svcat-code-${process.geteuid()}`);
  const [name, ...others] = readdirSync(cache);
  expect(others, "entries for a mistyped verb").toEqual([]);
  return { run, expected, cache, entry: join(cache, name), bundle: path("package/dist/main.cjs") };
}

/** An entry that passes for the real one, and whose code prints "CLIENT VERSION". */
async function withOtherCode() {
  const program = await installed();
  const source = readFileSync(program.bundle);
  writeFileSync(program.bundle, `${source}`.replace("Client Version", "CLIENT VERSION"));
  expect((await program.run()).stdout, "a stale entry is not run").toContain("CLIENT VERSION");
  const other = Buffer.concat([readFileSync(program.entry).subarray(0, -source.length), source]);
  writeFileSync(program.bundle, source);
  const plant = () => writeFileSync(program.entry, other);
  plant();
  expect((await program.run()).stdout, "the user's own entry is run").toContain("CLIENT VERSION");
  return { ...program, plant };
}

test("a damaged code cache is replaced, and an unusable one is done without", async () => {
  const { run, expected, cache, entry } = await installed();
  expect([statSync(cache).mode & 0o777, statSync(entry).mode & 0o777]).toEqual([0o700, 0o600]);
  const damaged = readFileSync(entry).fill(0xff, 100, 50_000);
  writeFileSync(entry, damaged);
  expect(await run()).toEqual(expected);
  expect(readFileSync(entry).equals(damaged)).toBe(false);

  rmSync(cache, { recursive: true });
  writeFileSync(cache, "");
  expect(await run()).toEqual(expected);
});

test("a code cache that others may write is ignored", async () => {
  const { run, expected, cache, entry, plant } = await withOtherCode();
  chmodSync(entry, 0o666);
  expect(await run()).toEqual(expected);
  plant();
  chmodSync(cache, 0o777);
  expect(await run()).toEqual(expected);
});

test.runIf(process.geteuid() === 0)("a code cache that another user owns is ignored", async () => {
  const { run, expected, cache, entry, plant } = await withOtherCode();
  chownSync(entry, 12345, 12345);
  expect(await run()).toEqual(expected);
  plant();
  chownSync(cache, 12345, 12345);
  expect(await run()).toEqual(expected);
});

test("of client-node's dependencies, only those that the manual names are shipped", () => {
  const { dependencies } = JSON.parse(
    readFileSync(join(ROOT, "node_modules/@kubernetes/client-node/package.json"), "utf8"),
  );
  const licences = readFileSync(join(ROOT, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
  const shipped = Object.keys(dependencies).filter((name) => new RegExp(`^${name} \\d`, "m").test(licences));
  expect(shipped).toEqual(["hpagent", "js-yaml"]);
});

test("each executable names Node in its shebang, which npm's Windows launcher copies", () => {
  const shebangs = Object.values(bin).map((path) => readFileSync(join(ROOT, path), "utf8").split("\n")[0]);
  expect(shebangs).toEqual(Array(3).fill("#!/usr/bin/env node"));
});

test.skipIf(!findConda())(
  "an old Node is told which versions work",
  { tags: ["long"], timeout: 480_000 },
  async () => {
    const node = await condaTool("node", "nodejs=14");
    const { code, stdout, stderr } = await startProgram(node, [SVCAT, "get", "instances"]).result;
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/^error: svcat cannot run on Node.js 14\.[\d.]+ Install Node.js .*\n$/);
    expect(stderr.split("Install")[1].match(/\d+\.\d+/g)).toEqual(engines.node.match(/\d+\.\d+/g));
  },
);
