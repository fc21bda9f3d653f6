import { join } from "node:path";
import { expect, test } from "vitest";
import { describedProgram } from "../../scripts/reference.ts";
import { ROOT, startProgram } from "../support/cli.ts";

const verbs = describedProgram().commands;

async function printed(executable, ...args) {
  const result = await startProgram(process.execPath, [join(ROOT, "bin", executable), ...args]).result;
  expect(result).toMatchObject({ code: 0, stderr: "" });
  return result.stdout;
}

test.each([
  ["svcat", "svcat.cjs"],
  ["kubectl svcat", "kubectl-svcat.cjs"],
])("%s --help fits 80 by 24, and names every verb under its task", async (name, executable) => {
  const help = await printed(executable, "--help");
  // The last of these is the line of the next prompt.
  const lines = help.split("\n");
  expect(lines.length).toBeLessThanOrEqual(24);
  expect(lines.filter((line) => line.length >= 80)).toEqual([]);

  const tasks = help.split("\n\n")[2].split(/\n(?=\S)/);
  const listed = tasks.flatMap((text) => {
    const [task, ...names] = text.split(/[:,]\s+/);
    return names.map((verb) => [task, verb]);
  });
  expect(listed).toEqual(verbs.map((verb) => [verb.helpGroup(), verb.name()]));
  expect(help).toContain(`\n  ${name} help `);
});

test("help says what each verb does", async () => {
  const help = (await printed("svcat.cjs", "help")).replace(/\s+/g, " ");
  for (const verb of verbs) expect(help).toContain(` ${verb.name()} ${verb.summary()} `);
});

test("only a choice that takes text is shown with an ellipsis", async () => {
  expect(await printed("svcat.cjs", "wait", "--help")).toContain("condition=Ready");
  expect(await printed("svcat.cjs", "get", "plans", "--help")).toContain("jsonpath=…");
});
