import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { commandLinesFrom } from "../../src/base/ancestors.ts";
import { helmTargetOf } from "../../src/commands/resolve/helm.ts";

const targetOf = (line, env = {}) =>
  helmTargetOf(`/bin/helm upgrade a b --post-renderer x ${line}`.split(" "), env);

test.each([
  "-n shop",
  "-nshop",
  "-n=shop",
  "-in shop",
  "-n first --namespace=shop",
  "--namespace shop -fnames.yaml",
  "-n shop --post-renderer-args -n --post-renderer-args other",
  "-n shop --post-renderer-args --namespace=other --post-renderer-args=-nother",
])("Helm's namespace is read from %s", (line) => {
  expect(targetOf(line, { HELM_NAMESPACE: "unused" }).namespace).toBe("shop");
});

test("only Helm with a post-renderer has a target", () => {
  expect(targetOf("--wait", { HELM_KUBECONTEXT: "prod" })).toEqual({ context: "prod" });
  expect(helmTargetOf(["helm", "template", "-n", "shop"], {})).toBeUndefined();
  expect(helmTargetOf(["sudo", "helm", "--post-renderer=x"], {})).toBeUndefined();
});

test.runIf(process.platform === "linux").each(["linux", "darwin"])(
  "parents are found as on %s",
  async (system) => {
    const child = spawn("sleep", ["60"]);
    onTestFinished(() => void child.kill());
    await once(child, "spawn");
    const commandLines = () => commandLinesFrom(child.pid, system);
    // A process has no command line in the middle of its exec.
    await expect.poll(async () => (await commandLines())[0].slice(0, 2)).toEqual(["sleep", "60"]);
    expect((await commandLines())[1].join(" ")).toContain("node");
  },
);
