import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test as unit } from "vitest";
import { Failure, UsageError } from "../../src/base/errors.ts";
import { parseCustomColumns } from "../../src/render/custom-columns.ts";
import { parsePath, parseTemplate } from "../../src/render/jsonpath/parse.ts";
import { renderTemplate } from "../../src/render/jsonpath/render.ts";
import { test } from "../support/world.ts";

const parameters = {
  sizes: [1, 2, 3, 4, 5],
  ratio: 1.5,
  disk: "1Gi",
  cpu: "2",
  on: true,
  "dotted.key/x": "dotted",
  text: "two\nlines",
  users: [
    { name: "ann", age: 30, admin: true, tags: ["a", "b"] },
    { name: "bob (2)", age: 4, tags: [] },
    { name: "cy", age: 17, admin: false, home: { city: "Oslo" } },
  ],
};

const P = ".items[0].spec.parameters";
const templates = [
  "{.items[*].metadata.name}",
  "kind={.kind} {$.apiVersion} { .items[-1].metadata.name }",
  '{range .items[*]}{.metadata.name}{"\\t"}{.spec.parameters.ratio}{"\\n"}{end}done',
  `{range ${P}.users[0:2]}[{.name}:{range .tags[*]}<{@}>{end}]{end}`,
  `{range .items[?(@.kind=="None")]}x{end}after`,
  `{${P}.sizes[1:3]}|{${P}.sizes[:2]}|{${P}.sizes[-2:]}|{${P}.sizes[::2]}|{${P}.sizes[0,4]}|{${P}.sizes[2:2]}`,
  `{${P}.dotted\\.key/x}|{${P}['dotted\\.key/x']}|{.items[0]['metadata.name']}`,
  `{${P}.users[*]['name', 'age']}`,
  `{${P}.users[?(@.age>=17)].name}|{${P}.users[?(@.age < 17)].name}|{${P}.users[?(@.name!='cy')].age}`,
  `{${P}.users[?(@.name=="bob (2)")].age}|{${P}.users[?(@.admin==true)].name}|{${P}.users[?(@.admin)].name}`,
  `{${P}.users}|{${P}.on}|{${P}.text}|{${P}.missing.more}|{${P}.users[2].home.*}`,
  `{${P}..city}|{${P}.users..name}|{'\\x41\\u00e9'}`,
  `{${P}.sizes[9]}`,
  `{${P}.sizes[3:1]}`,
  `{${P}.ratio[0]}`,
  `{${P}.users[?(@.age=="30")]}`,
  "{.items[?(@.kind=~/x/)]}",
  "{.items[*].metadata.name",
  "{.items[name]}",
  "{items}",
];

const listings = [
  [`-o=custom-columns=NAME:.metadata.name,RATIO:spec.parameters.ratio,NONE:{.nothing}`],
  ["-o=custom-columns=USERS:.spec.parameters.users[*].name,HOME:..home,SIZES:.spec.parameters.sizes"],
  ["-o=custom-columns=NAME:.metadata.name", "--no-headers", "--sort-by=.metadata.name"],
  ["-o=custom-columns=NAME:.metadata.name", "--sort-by={.spec.parameters.ratio}"],
  ["-o=jsonpath={.items[*].metadata.name}", "--sort-by=spec.parameters.zone"],
  ["-o=jsonpath={.items[*].metadata.name}", "--sort-by=.spec.parameters.disk"],
  ["-o=jsonpath={.items[*].metadata.name}", "--sort-by=.spec.parameters.cpu"],
  ["-o=custom-columns=NAME:.metadata.name", "--sort-by=.nothing"],
  ["-o=custom-columns=NAME"],
];

test("templates, custom columns and sorting give what the real kubectl gives", { tags: ["long"] }, async ({
  world,
}) => {
  await world.registerBroker();
  const given = {
    "db-1": parameters,
    "db-10": { ratio: 0.5, zone: "b2", disk: "1050M", cpu: "1e1" },
    "db-2": { ratio: 10.5, zone: "b10", disk: "900Mi", cpu: "300m" },
  };
  for (const [name, parameters] of Object.entries(given)) await world.givenInstance(name, { parameters });

  for (const flags of [...templates.map((template) => [`-o=jsonpath=${template}`]), ...listings]) {
    const [theirs, ours] = await Promise.all([
      world.kubectl(["get", "serviceinstances.servicecatalog.k8s.io", ...flags]),
      world.svcat(["get", "instances", ...flags]),
    ]);
    const outcome = ({ code, stdout }) => (code === 0 ? stdout : "an error");
    expect.soft(outcome(ours), `${flags}\n${ours.stderr}${theirs.stderr}`).toBe(outcome(theirs));
  }
});

test("an object in JSON or YAML is what kubectl prints", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db", { parameters });
  const theirs = JSON.parse(
    (await world.kubectl("get serviceinstances.servicecatalog.k8s.io db -o json")).stdout,
  );
  expect(JSON.parse((await world.svcat("get instances -o json")).stdout).items).toEqual([theirs]);
  expect(load((await world.svcat("get instance db -o yaml")).stdout)).toEqual(theirs);
});

unit.each([
  ".items[0]",
  "{.items.length()}",
  '{.items[?(@.a=="x" && @.b=="y")]}',
  '{.items[?(@.a="x")]}',
  "{.items[?(@.a==)]}",
  "{.items[(@.length-1)]}",
  '{.items["a"]}',
  "{.items[]}",
  "{.items[::0]}",
  "{.a}{end}",
  '{"\\q"}',
  `{${".a".repeat(3000)}}`,
  `{${".a[?(@".repeat(20)}${")]".repeat(20)}}`,
])("a syntax that we lack is an error, never an empty result: %#", (source) => {
  expect(() => parseTemplate(source)).toThrow(UsageError);
});

unit("a path that multiplies its matches is stopped", () => {
  const template = parseTemplate(`{${"[0,0,0,0,0,0,0,0,0,0]".repeat(12)}}`);
  expect(() => renderTemplate(template, JSON.parse(`${"[".repeat(13)}${"]".repeat(13)}`))).toThrow(
    /more than/,
  );
});

unit("any source over any data gives text without control characters, or an error for the user", () => {
  const step = fc.constantFrom(
    ".a",
    ".b",
    "..",
    ".*",
    "[*]",
    "[0]",
    "[-1:]",
    "[0,1]",
    "['a']",
    "[?(@.a>1)]",
    "[?(@.b)]",
  );
  const noise = fc.constantFrom(..."{}[]()?@$.,:'\"\\=<* 1a", "range ", "{end}", "__proto__");
  const source = fc
    .array(fc.oneof({ arbitrary: step, weight: 6 }, noise), { maxLength: 6 })
    .map((parts) => parts.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 2, true, "x", "\x1b[2J\u009b\u202e"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("a", "b"), tie("value")),
    ),
  }));
  let rendered = 0;
  const property = fc.property(source, value, (path, data) => {
    try {
      expect(renderTemplate(parseTemplate(`{${path}}`), data)).not.toMatch(/[\p{Cc}\u202e]/u);
      rendered++;
      parsePath(path);
      for (const column of parseCustomColumns(`X:${path}`)) column.cell(data);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(rendered).toBeGreaterThan(500);
});
