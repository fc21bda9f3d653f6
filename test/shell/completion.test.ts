import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { SVCAT, startInTerminal } from "../support/cli.ts";
import { canRun, shellPath } from "../support/shells.ts";
import { test, type World } from "../support/world.ts";

/** Puts the three executables on PATH. A busy test machine gets longer than a user would wait. */
async function install(world: World) {
  const directory = join(world.directory, "bin");
  await world.svcat(["install", "plugin", "-p", directory]);
  symlinkSync(SVCAT, join(directory, "svcat"));
  return { PATH: `${directory}:${process.env.PATH}`, SVCAT_COMPLETION_TIMEOUT: "1m" };
}

test("kubectl completes commands, flags and live names through kubectl_complete-svcat", {
  tags: ["long"],
}, async ({ world }) => {
  const env = await install(world);
  const broker = await world.registerBroker();
  broker.setCatalog((catalog) => {
    catalog.services[1].name = "acme-$(reboot)";
  });
  await world.relist();
  await world.givenInstance("db");
  await world.givenBinding("web", "db");
  await world.givenInstance("elsewhere", { namespace: await world.newNamespace("shop") });

  for (const [line, expected] of [
    ["depro", "deprovision"],
    ["get pl", "plans"],
    ["help set default-", "default-plan"],
    ["deprovision db --aban", "--abandon"],
    ["get plans -o=y", "yaml"],
    ["provision x --class ", "acme-mysql"],
    ["provision x --class acme-mysql --plan ", "basic premium"],
    ["provision x --type=my", "mysql"],
    ["set default-plan acme-mysql/p", "acme-mysql/premium"],
    ["bind ", "db"],
    ["describe instance -n shop ", "elsewhere"],
    ["get bnd ", "web"],
    ["get que", "queues"],
    ["wait binding/", "binding/web"],
    ["deregister ", "acme"],
    ["get instances -n sh", "shop"],
    ["get instances --context ", (await world.kubectl("config current-context")).stdout.trim()],
    ["provision ", ""],
    ["nonsense ", ""],
  ]) {
    const { stdout } = await world.kubectl(["__complete", "svcat", ...line.split(" ")], { env });
    const words = stdout
      .trim()
      .split("\n")
      .map((reply) => reply.split("\t")[0]);
    expect.soft(words.join(" "), line).toBe(`${expected} :4`.trim());
  }
});

test("completion gives up on a silent cluster without a word", async ({ world }) => {
  const proxy = await world.proxy();
  proxy.intercept(() => "hang");
  // With no limit on the request, only completion's own can end this.
  const result = await world.svcat(["__complete", "bind", "--request-timeout=0", ""], {
    kubeconfig: proxy.kubeconfig,
  });
  expect(result).toEqual({ code: 0, stdout: ":4\n", stderr: "" });
});

const setUps = {
  bash: { flags: ["--norc"], line: 'eval "$(svcat completion bash)"' },
  zsh: { flags: ["-f"], line: 'autoload compinit; compinit -uD; eval "$(svcat completion zsh)"' },
};
const typings = [
  ["svcat depro", "svcat deprovision"],
  ["svcat bind or", "svcat bind orders"],
  ["svcat provision x --class=acme-my", "svcat provision x --class=acme-mysql"],
  ["svcat --kubeconfig ~/arn --context arn:aws:e", "--context arn:aws:eks"],
  ["svcat --kubeconfig unusu", "svcat --kubeconfig unusual.yaml"],
];

test.skipIf(!canRun("zsh") || !canRun("fish"))("bash, zsh and fish complete a line", async ({ world }) => {
  const env = await install(world);
  await world.registerBroker();
  await world.givenInstance("orders");
  world.file("arn", JSON.stringify({ contexts: [{ name: "arn:aws:eks", context: {} }] }));
  world.file("unusual.yaml", "");

  for (const [shell, { flags, line }] of Object.entries(setUps)) {
    const options = {
      env: { ...env, HOME: world.directory },
      cwd: world.directory,
      kubeconfig: world.kubeconfig,
    };
    const terminal = startInTerminal(await shellPath(shell), flags, options);
    world.onCleanUp(() => terminal.kill("SIGKILL"));
    terminal.type(`bindkey -e; ${line}; echo set''up\r`);
    await terminal.waitFor("setup");
    for (const [typed, completed] of typings) {
      // Ctrl-A goes to the start, so that the completed line is printed and not run.
      terminal.type(`${typed}\t\x01printf '%s+' \r`);
      await terminal.waitFor(`${completed.replaceAll(" ", "+")}+`);
    }
  }

  const script = "svcat completion fish | source; for line in $argv; complete -C $line; end";
  const fish = await world.run(
    await shellPath("fish"),
    ["--no-config", "-c", script, ...typings.map(([typed]) => typed)],
    { env },
  );
  const words = fish.stdout
    .trim()
    .split("\n")
    .map((reply) => reply.split("\t")[0]);
  expect(words, fish.stderr).toEqual(typings.map(([, completed]) => completed.split(" ").at(-1)));
});
