// A name is printed with its kind, as `class/mysql` or `plan/mysql/small`, and is accepted back in that form.

import { optionsOf, wordsOf } from "../cli/command-tree.ts";
import type { Flag, Invocation } from "../cli/parse-argv.ts";

/** The kinds that a flag's value may name. */
const byFlag: Record<string, string[]> = {
  "--class": ["class"],
  "--plan": ["plan"],
  "--type": ["type"],
  "--broker": ["broker"],
  "--space": ["space"],
  "--cluster-space": ["clusterspace"],
  "--name": ["instance", "binding"],
  "--from": ["class", "plan"],
};

/** The same for operands, by the command's last word. A command that takes several kinds reads them itself. */
const byCommand: Record<string, string[]> = {
  class: ["class"],
  classes: ["class"],
  marketplace: ["class"],
  plan: ["plan"],
  plans: ["plan"],
  "default-plan": ["class", "plan"],
  types: ["type"],
  broker: ["broker"],
  register: ["broker"],
  deregister: ["broker"],
  provision: ["instance"],
};

export function withPlainNames(invocation: Invocation): Invocation {
  const { command } = invocation;
  const classOption = optionsOf(command).find(({ long }) => long === "--class");
  const givenClass = invocation.flags.findLast(({ option }) => option === classOption)?.value;
  let className = givenClass && withoutKind(givenClass, ["class"]);

  const plain = (word: string, kinds: string[] = []): string => {
    const name = withoutKind(word, kinds);
    const isPlanOfClass = name !== word && word.startsWith(`plan/${className}/`);
    return isPlanOfClass ? word.slice(`plan/${className}/`.length) : name;
  };
  const flags: Flag[] = [];
  for (const { option, value } of invocation.flags) {
    // Not every operator reads CLASS/PLAN, but all read the two flags.
    if (option.long === "--plan" && classOption && !className && value && plain(value, ["plan"]) !== value) {
      className = value.split("/")[1];
      flags.push({ option: classOption, value: className });
    }
    flags.push({ option, value: value && plain(value, byFlag[option.long ?? ""]) });
  }
  const kinds = byCommand[wordsOf(command).at(-1) ?? ""];
  return { ...invocation, flags, operands: invocation.operands.map((word) => plain(word, kinds)) };
}

function withoutKind(word: string, kinds: string[]): string {
  const [kind = "", ...rest] = word.split("/");
  // `plan/small` is a plan of a class called "plan", and an empty name must not become a flag left out.
  const isWhole = rest.length >= (kind === "plan" ? 2 : 1) && !rest.includes("");
  return kinds.includes(kind) && isWhole ? rest.join("/") : word;
}
