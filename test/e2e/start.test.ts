// npm start, as someone with neither conda nor a cache meets it.
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { findPrograms } from "../../sandbox/cluster/programs.ts";
import { close, listen } from "../../sandbox/http.ts";
import { onPath } from "../../sandbox/tools.ts";
import { eventually } from "../../sandbox/waiting.ts";
import { ROOT, startInTerminal, startProgram } from "../support/cli.ts";

const START = "--import tsx sandbox/demo/start.ts";
const PREFETCH = "--import tsx sandbox/prefetch.ts";
const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;

let home = "";
let env = {};
const cleanUps = [];

beforeEach(() => {
  home = realpathSync(mkdtempSync(join(tmpdir(), "svcat-newcomer-")));
  mkdirSync(join(home, "bin"));
  symlinkSync(process.execPath, join(home, "bin/node"));
  for (const name of ["sh", "bash", "tar", "gzip", "rm", "sleep"])
    symlinkSync(onPath(name), join(home, "bin", name));
  env = {
    HOME: home,
    XDG_CACHE_HOME: undefined,
    TMPDIR: home,
    PATH: join(home, "bin"),
    SVCAT_KUBERNETES: "1.34.3",
  };
});

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
});

function launch(start, args, more = {}) {
  const running = start(process.execPath, args, { cwd: ROOT, env: { ...env, ...more } });
  cleanUps.push(() => running.kill("SIGKILL"));
  return running;
}

/** Serves an envtest release made of links to the real programs, and returns the address of its index. */
async function startMirror({ tampered = false } = {}) {
  const { etcd, apiServer, kubectl } = await findPrograms();
  const folder = join(home, "controller-tools/envtest");
  mkdirSync(folder, { recursive: true });
  for (const [name, path] of Object.entries({ etcd, "kube-apiserver": apiServer, kubectl })) {
    symlinkSync(path, join(folder, name));
  }
  await startProgram("tar", "-czf release.tar.gz controller-tools", { cwd: home }).result;
  const archive = readFileSync(join(home, "release.tar.gz"));
  const hash = createHash("sha512").update(archive).digest("hex");
  const server = createServer(({ url }, response) => {
    if (url === "/v1.34.10") response.end(tampered ? Buffer.concat([archive, Buffer.of(0)]) : archive);
    else if (url === "/index") response.end(JSON.stringify({ releases }));
    else response.writeHead(404).end();
  });
  const address = `http://127.0.0.1:${await listen(server)}`;
  const release = (tag) => [
    tag,
    { [`envtest-${tag}-${platform}.tar.gz`]: { hash, selfLink: `${address}/${tag}` } },
  ];
  const releases = Object.fromEntries(["v1.34.9", "v1.34.10", "v1.35.0"].map(release));
  cleanUps.push(() => close(server));
  return `${address}/index`;
}

async function leftovers() {
  const { stdout } = await startProgram("ps", "-A -ww -o args").result;
  const processes = stdout.split("\n").filter((line) => line.includes(`${home}/svcat-sandbox-`));
  return [...processes, ...readdirSync(home).filter((name) => name.startsWith("svcat-sandbox-"))];
}

const expectNothingLeft = () => expect.poll(leftovers, { interval: 200 }).toEqual([]);

test("it fetches envtest, tells the story and opens a shell that only knows the sandbox", {
  tags: ["long"],
}, async () => {
  const more = { SVCAT_ENVTEST_INDEX: await startMirror(), KUBECONFIG: join(home, "production") };
  writeFileSync(more.KUBECONFIG, "not: [even, a, kubeconfig");
  writeFileSync(join(home, ".bashrc"), `export KUBECONFIG=${more.KUBECONFIG}`);
  const prefetch = await launch(startProgram, PREFETCH, more).result;
  expect(prefetch).toMatchObject({ code: 0, stderr: expect.stringContaining("nothing collects garbage") });

  const terminal = launch(startInTerminal, START, more);
  for (const text of [
    "marketplace",
    "instance/db is ready",
    "instance/db deleted",
    "--abandon -y",
    "sandbox$ ",
  ]) {
    await terminal.waitFor(text);
  }
  terminal.type("broker provision 400 && svcat provision mine --class acme-mysql --wait; echo exit=$?\r");
  await terminal.waitFor("the broker answered 400");
  await terminal.waitFor("exit=1");
  terminal.type("exit\r");
  expect((await terminal.result).code).toBe(0);
  await expectNothingLeft();
  expect(readFileSync(more.KUBECONFIG, "utf8")).toBe("not: [even, a, kubeconfig");
  expect([".kube", ".local", ".bash_history"].filter((name) => existsSync(join(home, name)))).toEqual([]);
});

describe("no process or file is left behind", { tags: ["long"] }, () => {
  test.for([
    ["Ctrl-C", 130, (terminal) => terminal.type("\x03")],
    ["SIGKILL", 137, (terminal) => terminal.kill("SIGKILL")],
  ])("after %s", async ([, code, interrupt]) => {
    const { etcd } = await findPrograms();
    const terminal = launch(startInTerminal, START, { KUBEBUILDER_ASSETS: join(etcd, "..") });
    await eventually("the API server", async () =>
      (await leftovers()).some((line) => line.includes("kube-apiserver")),
    );
    interrupt(terminal);
    expect((await terminal.result).code).toBe(code);
    await expectNothingLeft();
  });
});

test("programs that cannot be had are refused with the cause and the next step", {
  tags: ["long"],
}, async () => {
  const index = await startMirror({ tampered: true });
  const cases = [
    [{}, "does not match its published checksum"],
    [{ SVCAT_KUBERNETES: "1.21.2" }, `lists no Kubernetes 1.21 for ${platform}. Install micromamba`],
    [
      { SVCAT_ENVTEST_INDEX: `${index}-moved` },
      "(status 404). Install micromamba, or set KUBEBUILDER_ASSETS.",
    ],
    [{ KUBEBUILDER_ASSETS: home }, `There is no etcd in ${home}. Correct KUBEBUILDER_ASSETS`],
  ];
  for (const [more, message] of cases) {
    const result = await launch(startProgram, PREFETCH, { SVCAT_ENVTEST_INDEX: index, ...more }).result;
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  }
  expect(existsSync(join(home, ".cache/kubectl-svcat/envtest-1.34/bin"))).toBe(false);
});
