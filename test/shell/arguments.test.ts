import { Command } from "commander";
import fc from "fast-check";
import { expect, test } from "vitest";
import { splitCsv } from "../../src/base/csv.ts";
import { formatDuration, parseDuration } from "../../src/base/duration.ts";
import { UsageError } from "../../src/base/errors.ts";
import { parseArgv } from "../../src/commands/cli/parse-argv.ts";
import { runProgram } from "../../src/commands/cli/program.ts";
import * as flags from "../../src/commands/flags/common.ts";
import { globalOptions } from "../../src/commands/flags/global.ts";
import { listingOptions } from "../../src/commands/views/print.ts";
import { words } from "../support/cli.ts";

/** What the action of a command with one flag of each sort is given. */
async function parse(line: string | string[]) {
  let seen: object | undefined;
  const program = new Command("svcat").exitOverride().configureOutput({ outputError() {} });
  for (const option of globalOptions()) program.addOption(option);
  const command = program
    .command("remove")
    .command("instances")
    .alias("inst")
    .argument("[name...]")
    .addOption(flags.allNamespacesOption)
    .addOption(flags.yesOption)
    .addOption(flags.dryRunOption())
    .addOption(flags.listOption("-p, --param <pair>", ""))
    .addOption(flags.booleanOption("--validate", "", true))
    .action((names) => {
      seen = { names, ...command.optsWithGlobals() };
    });
  for (const option of [...flags.waitOptions, ...listingOptions()]) command.addOption(option);
  await runProgram(program, parseArgv(program, words(line)), {
    io: { printRendered() {}, stdout: { paint: (_, text) => text } },
  });
  return seen;
}

test.each([
  ["remove inst -n=prod", { namespace: "prod" }],
  ["remove inst -nprod", { namespace: "prod" }],
  ["-n remove remove -o json inst inst", { namespace: "remove", output: "json", names: ["inst"] }],
  ["--wait --timeout 1m30s remove inst", { wait: true, timeout: 90_000 }],
  ["remove inst -Ay db", { allNamespaces: true, yes: true, names: ["db"] }],
  ["remove inst -Aynprod", { allNamespaces: true, yes: true, namespace: "prod" }],
  ["remove inst -y=false --wait --wait=false --validate=0", { yes: false, wait: false, validate: false }],
  ["remove inst --yes=false -y --wait false", { yes: true, wait: true, names: ["false"] }],
  ["remove inst --dry-run db", { dryRun: "client", names: ["db"] }],
  ["remove inst db --dry-run=server", { dryRun: "server", names: ["db"] }],
  ["remove inst --dry-run --dry-run=none", { dryRun: undefined }],
  ["remove inst --timeout -1", { timeout: Number.POSITIVE_INFINITY }],
  ["remove inst --timeout 0s", { timeout: Number.POSITIVE_INFINITY }],
  ["remove inst -y a -- --wait -n -", { names: ["a", "--wait", "-n", "-"], wait: false }],
  ["remove inst -p -n -p --", { param: ["-n", "--"] }],
  [`remove inst -p a=1,b=2 -p '"c=3,4",d={"e":5}'`, { param: ["a=1", "b=2", "c=3,4", 'd={"e":5}'] }],
  ["remove inst/db -oJSON --no-headers", { names: ["db"], output: "json", headers: false }],
  ["remove inst --no-headers=false -v6 --logtostderr", { headers: true, v: 6 }],
  [
    "remove inst --as-group a,b --as-group=c --request-timeout 5",
    { asGroup: ["a,b", "c"], requestTimeout: 5000 },
  ],
])("%s", async (line, expected) => {
  expect(await parse(line)).toMatchObject(expected);
});

test.each([
  ["remove inst --tokn=hunter2", "unknown flag --tokn"],
  ["remove inst -yx", "unknown flag -x"],
  ["remove inst -n", "--namespace needs a value"],
  ["remove inst --yes=", 'invalid value "" for --yes'],
  ["remove inst --dry-run=", 'invalid value "" for --dry-run'],
  ["remove inst --timeout 5", 'invalid value "5" for --timeout'],
  ["remove inst -o go-template=x", 'invalid value "go-template=x" for --output'],
  ["remove inst -n ../x", '"../x" is not a valid namespace name'],
  [`remove inst -p '"hunter2'`, "a value of --param has a misplaced double quote"],
  ["remove", '"remove" must be followed by instances'],
  ["remove things", 'unknown command "remove things"'],
])("%s is a usage error", async (line, message) => {
  await expect(parse(line)).rejects.toMatchObject({ message, exitCode: 2 });
});

test("any command line runs, shows help or is a usage error", async () => {
  const known = fc.constantFrom(
    ...words("remove inst db -- - -n -A -y -p -o -h --wait --dry-run --timeout 1s = --as"),
  );
  const word = fc.oneof(
    { arbitrary: known, weight: 4 },
    fc.tuple(known, fc.string()).map((parts) => parts.join("")),
  );
  const start = fc.constantFrom([], ["remove", "inst"]);
  const property = fc.asyncProperty(start, fc.array(word, { maxLength: 5 }), async (path, rest) => {
    await parse([...path, ...rest]).catch((error) => expect(error).toBeInstanceOf(UsageError));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a flag's value and the words after -- arrive as they were typed", async () => {
  const text = fc.oneof(fc.string(), fc.constantFrom("--", "-y", "--help", "=x", "a\nb"));
  const property = fc.asyncProperty(text, fc.array(text), async (token, names) => {
    expect(await parse(["--token", token, "remove", "inst", "--", ...names])).toMatchObject({
      token,
      names,
      yes: false,
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("quoted lists and durations read back, and other text never throws", () => {
  const quote = (value: string) => `"${value.replaceAll('"', '""')}"`;
  const noise = fc.string({ unit: fc.constantFrom(...'",a1.-smh', "ms") });
  const property = fc.property(fc.array(noise), fc.nat(), noise, (values, milliseconds, text) => {
    expect(splitCsv(values.map(quote).join(","))).toEqual(values);
    expect(parseDuration(formatDuration(milliseconds))).toBe(milliseconds);
    expect(splitCsv(text)?.length ?? 0).toBeLessThanOrEqual(text.split(",").length);
    expect(parseDuration(text) ?? 0).toBeGreaterThanOrEqual(0);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
