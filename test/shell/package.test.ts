import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { load } from "js-yaml";
import { afterAll, beforeAll, expect } from "vitest";
import { name, version } from "../../package.json";
import { guideWith } from "../../sandbox/demo/tour.ts";
import { tellStory } from "../../sandbox/demo/tours/service-catalog.ts";
import { condaTool, findConda } from "../../sandbox/tools.ts";
import { ROOT } from "../support/cli.ts";
import { test, type World } from "../support/world.ts";

/** An install from git fetches every development dependency, and the newest Node may have to be downloaded. */
const timeout = 8 * 60_000;

let outside: string;
const at = (...path: string[]): string => join(outside, ...path);
const run = (program: string, args: string[], cwd = outside) => promisify(execFile)(program, args, { cwd });
const install = (prefix: string, source: string) =>
  run("npm", ["install", "--global", "--prefer-offline", "--no-audit", "--prefix", at(prefix), source]);

beforeAll(async () => {
  outside = mkdtempSync(join(tmpdir(), "svcat-package-"));
  await run(process.execPath, ["scripts/release.js", "--out", at("release")], ROOT);
  await install("from-tarball", at("release", `${name}-${version}.tgz`));
}, timeout);

afterAll(() => rmSync(outside, { recursive: true, force: true }));

/** Through the real kubectl, with nothing on PATH but the installation and one Node. */
async function expectStory(world: World, prefix: string, node = process.execPath): Promise<void> {
  mkdirSync(join(world.directory, "node"));
  symlinkSync(node, join(world.directory, "node", "node"));
  const env = { PATH: `${at(prefix, "bin")}:${join(world.directory, "node")}` };
  const broker = await world.startBroker();
  broker.allow("provision", "bind", "unbind", "deprovision");
  const svcat = async (args: string[]): Promise<number> => {
    const { code, stderr } = await world.kubectl(["svcat", ...args], { env });
    expect(stderr, "Node has no warning of its own").not.toContain("(node:");
    return code;
  };
  await tellStory(
    guideWith(svcat, () => {}),
    broker,
  );
  expect((await world.run("svcat", "version -c", { env })).stdout).toBe(`Client Version: v${version}\n`);
  expect((await world.run("kubectl_complete-svcat", "vers", { env })).stdout).toMatch(/^version\t/);
}

test("installed from the npm tarball, it runs the story", { tags: ["long"] }, ({ world }) =>
  expectStory(world, "from-tarball"),
);

test.skipIf(!findConda())(
  "and does so on the newest Node",
  { timeout, tags: ["long"] },
  async ({ world }) => {
    await expectStory(world, "from-tarball", await condaTool("node", "nodejs"));
  },
);

test("installed from a git URL, it runs the story", { timeout, tags: ["long"] }, async ({ world }) => {
  const ignored = [".git", "node_modules", "dist", "release"];
  cpSync(ROOT, at("repository"), {
    recursive: true,
    filter: (path) => !ignored.includes(relative(ROOT, path)),
  });
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "--no-verify", "-m", "Test"]]) {
    await run("git", args, at("repository"));
  }
  await install("from-git", `git+file://${at("repository")}`);
  await expectStory(world, "from-git");
});

test("the krew archive matches its manifest, runs, and carries the licences", async ({ world }) => {
  const [{ uri, sha256, bin }] = load(readFileSync(at("release/svcat.yaml"), "utf8")).spec.platforms;
  const archive = fileURLToPath(uri);
  expect(createHash("sha256").update(readFileSync(archive)).digest("hex")).toBe(sha256);
  expect(readFileSync(at("release/SHA256SUMS"), "utf8")).toContain(`${sha256}  ${basename(archive)}\n`);

  await run("tar", ["-xzf", archive], world.directory);
  expect(readdirSync(join(world.directory, "dist"))).not.toContain("cache");
  expect(existsSync(join(world.directory, "LICENSE"))).toBe(true);
  const licences = readFileSync(join(world.directory, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
  for (const library of ["commander", "js-yaml", "@inquirer/core"]) {
    expect(licences).toMatch(new RegExp(`^${library} \\d.*\\n\\n[^-]*Copyright`, "m"));
  }
  symlinkSync(join(world.directory, bin), join(world.directory, "kubectl-svcat"));
  expect(await world.run("./kubectl-svcat", "version -o yaml")).toMatchObject({ code: 0, stderr: "" });
});
