import { expect, test } from "vitest";
import { descendantsOf, wordsOf } from "../../src/commands/cli/command-tree.ts";
import { createProgram } from "../../src/commands/cli/program.ts";
import { isComment, readSources } from "./sites.ts";

const commands = descendantsOf(createProgram("svcat", {} as never))
  .filter((command) => command.commands.length === 0)
  .map((command) => wordsOf(command).join(" "))
  .join("|");

/** One of our commands in quotes or after our name, or a command of kubectl or cf. */
const command = new RegExp(
  `(?:[\`"']|svcat )(?:${commands})[ \`"'\\\\]|\\bkubectl (?!svcat)[a-z-]+ [a-z-]+ -|\`(?:kubectl|cf) `,
);

function sentencesIn(source: string): string[] {
  const code = source
    .split("\n")
    .filter((line) => !isComment(line))
    .join("\n");
  const literals = code.matchAll(/\bsay(?::| =)\s*(["'`])((?:\\.|(?!\1).)*)\1/g);
  return [...literals].map(([, , sentence]) => sentence);
}

test("no sentence of advice has a command among its words", () => {
  const sentences = [...readSources().values()].flatMap(sentencesIn);
  expect(sentences.length).toBeGreaterThan(200);
  expect(sentences.filter((sentence) => command.test(sentence))).toEqual([]);
});

test.each([
  '{ say: "Use `update instance` to change it." }',
  "{ say: 'Choose another with \"set default-plan\".' }",
  "const say =\n  `\\`cf service db\\` has it.`;",
  '{ say: "Read it with kubectl get secret -o json." }',
])("it would notice %s", (source) => {
  expect(sentencesIn(source)).toEqual([expect.stringMatching(command)]);
});
