import { cpSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT, SVCAT } from "../support/cli.ts";
import { isReady, test } from "../support/world.ts";

const ESCAPE = "\x1b[";

test("version names the client first, and the server when there is one", async ({ world }) => {
  const both = await world.svcat("version");
  expect(both).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^Client Version: v\d.*\nServer Version: v1\.\d+.*\n$/),
    stderr: "",
  });

  const lost = await world.svcat("version --kubeconfig missing");
  expect(lost).toMatchObject({ code: 1, stdout: `${both.stdout.split("\n")[0]}\n` });
  expect(lost.stderr).toMatch(/^error: .*missing/);
});

test("help and version -c load no library and read no kubeconfig", async ({ world }) => {
  const kubeconfig = world.file("broken", "{{{");
  cpSync(join(ROOT, "bin"), join(world.directory, "bin"), { recursive: true });
  for (const file of ["svcat.cjs", "main.cjs"])
    cpSync(join(ROOT, "dist", file), join(world.directory, "dist", file));
  const report = "process.on('exit', () => require('fs').writeSync(2, process.moduleLoadList.join('\\n')))";
  const env = { NODE_OPTIONS: `--require ${world.file("report.cjs", report)}` };

  for (const [args, expected] of [
    ["version -c", "Client Version"],
    ["--help", "When something is stuck:"],
    ["help get plans", "\n  kubectl svcat get plans"],
    ["deprovision db -h", "--abandon"],
  ]) {
    const { code, stdout, stderr } = await world.run("bin/kubectl-svcat.cjs", args, { kubeconfig, env });
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining(expected) });
    expect(stderr).toMatch(/^NativeModule fs$/m);
    expect(stderr).not.toMatch(/^NativeModule (stream|crypto|https?|tls|zlib|child_process|readline)$/m);
  }
});

test("a typo exits 2 with what was meant, and a next step that keeps the cluster but no secret", async ({
  world,
}) => {
  expect(await world.svcat("provison db")).toEqual({
    code: 2,
    stdout: "",
    stderr:
      'error: unknown command "provison"\nDid you mean "provision"?\nFor usage and examples:\n  svcat --help\n',
  });
  expect((await world.svcat("get instances --namspace x")).stderr).toContain('Did you mean "--namespace"');
  expect(await world.svcat("provision")).toMatchObject({ code: 2, stdout: "" });

  const { token, server } = world.api.access;
  const { stderr } = await world.svcat([
    "get",
    "instance",
    "db",
    "--token",
    token,
    "--server",
    server,
    "--as-uid=",
  ]);
  expect(stderr).toContain(`  svcat get instances -n ${world.namespace} --server ${server}\n`);
});

test("colour follows the terminal, NO_COLOR and FORCE_COLOR", async ({ world }) => {
  const onTerminal = async (env) => (await world.terminal("nonsense", { env }).result).raw;
  const inPipe = async (env) => (await world.svcat("nonsense", { env })).stderr;
  expect(await onTerminal({})).toContain(ESCAPE);
  expect(await inPipe({ FORCE_COLOR: "1" })).toContain(ESCAPE);
  for (const env of [{ NO_COLOR: "1" }, { FORCE_COLOR: "0" }, { TERM: "dumb" }])
    expect(await onTerminal(env)).not.toContain(ESCAPE);
  expect(await inPipe({})).not.toContain(ESCAPE);
});

test("a closed pipe ends a watch quietly, and lets a change finish; a full disk is a failure", async ({
  world,
  skip,
}) => {
  skip(process.platform !== "linux", "it needs /dev/full, and a newer bash than macOS has");
  const broker = await world.registerBroker();
  const shell = (script: string) => world.run("bash", ["-c", script, SVCAT]);
  const withClosedStdout = (args: string) => shell(`exec > >(:); wait $!; "$0" ${args}`);

  const quiet = { code: 0, stdout: "", stderr: "" };
  expect(await withClosedStdout("provision db --class acme-mysql --plan basic --wait 2>&1")).toEqual(quiet);
  expect(isReady(await world.api.get("instance", "db"))).toBe(true);
  await broker.expectCalls("provision");
  expect(await withClosedStdout("get instances --watch")).toEqual(quiet);

  const full = await shell('"$0" get instances > /dev/full');
  expect(full).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: the output could not be written: ENOSPC.*\n$/),
  });
});

test("a pipe that does not block still gets everything", async ({ world }) => {
  // The template prints far more than the pipe holds.
  const env = {
    NODE_OPTIONS: `--require ${world.file("unblock.cjs", "process.stdout._handle.setBlocking(false)")}`,
  };
  const template = `{range [${"'clientVersion',".repeat(120)}'clientVersion']}${"é".repeat(2000)}{end}`;
  const { code, stdout } = await world.svcat(["version", "-c", `-o=jsonpath=${template}`], { env });
  expect({ code, whole: stdout === "é".repeat(121 * 2000) }).toEqual({ code: 0, whole: true });
});

test("Ctrl-C exits 130 in the middle of a request", async ({ world }) => {
  const proxy = await world.proxy();
  const asked = new Promise<void>((resolve) => proxy.intercept(() => resolve() ?? "hang"));
  const running = world.start("get instances", { kubeconfig: proxy.kubeconfig });
  await asked;
  running.kill("SIGINT");
  expect(await running.result).toEqual({ code: 130, stdout: "", stderr: "error: interrupted\n" });
});

test("a prompt defaults to no, takes Ctrl-D as no and Ctrl-C as an interruption", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db");
  for (const [keys, code] of [
    ["\r", 3],
    ["\x04", 3],
    ["\x03", 130],
  ] as const) {
    const terminal = world.terminal("deprovision db --abandon");
    await terminal.waitFor("y/N");
    terminal.type(keys);
    const { raw, ...result } = await terminal.result;
    expect(result.code, result.output).toBe(code);
    expect(raw.lastIndexOf(`${ESCAPE}?25h`), "the cursor is left visible").toBeGreaterThanOrEqual(
      raw.lastIndexOf(`${ESCAPE}?25l`),
    );
  }
  expect(isReady(await world.api.get("instance", "db"))).toBe(true);
});

test("install plugin makes links that kubectl runs, and replaces nothing but its own", async ({ world }) => {
  const directory = join(world.directory, ".local/bin");
  const lines = (outcome: string) =>
    `${directory}/kubectl-svcat ${outcome}\n${directory}/kubectl_complete-svcat ${outcome}\n`;
  const env = { PATH: `${directory}:${process.env.PATH}` };

  expect((await world.svcat("install plugin --dry-run")).stdout).toBe(lines("linked (dry run)"));
  expect(await world.svcat("install plugin")).toEqual({
    code: 0,
    stdout: lines("linked"),
    stderr: expect.stringContaining("is not on PATH"),
  });
  expect(await world.svcat("install plugin", { env })).toEqual({
    code: 0,
    stdout: lines("unchanged"),
    stderr: "",
  });
  expect((await world.kubectl("svcat version --help", { env })).stdout).toContain(
    "kubectl svcat version --client",
  );

  const link = join(directory, "kubectl-svcat");
  rmSync(link);
  symlinkSync("/gone/bin/kubectl-svcat.cjs", link);
  await world.svcat("install plugin");
  expect(readlinkSync(link)).toBe(join(ROOT, "bin/kubectl-svcat.cjs"));

  world.file("other/kubectl_complete-svcat", "mine");
  expect(await world.svcat("install plugin -p other")).toMatchObject({ code: 1, stdout: "" });
  expect(readdirSync(join(world.directory, "other"))).toEqual(["kubectl_complete-svcat"]);
});
