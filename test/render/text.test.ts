import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { parseDocument } from "../../src/catalog/documents.ts";
import { renderJson, renderYaml } from "../../src/render/data.ts";
import { renderDetails } from "../../src/render/details.ts";
import { quoteForShell } from "../../src/render/escape.ts";
import { renderTable } from "../../src/render/table.ts";

const surface = (width?: number) => ({ width, paint: (_, text) => text });
const columns = ["NAME", "NOTE", "STATUS"].map((header, index) => ({ header, cell: (row) => row[index] }));
const obeyed = /(?!\n)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/u;
const piece = fc.constantFrom(
  ..."a 1'\"\\$`!#:-=~*\n\r\t\x1b\x7f\x85\x9b\u202e\u2028\ufeffé日😀",
  "yes",
  "  ",
);
const hostile = fc.string({ unit: piece });

test("wide characters line up, and a pipe gets each row whole on one line", async () => {
  const rows = [
    ["日本語", "", "Ready"],
    ["e\u0301😀", "a\nb", { text: "Failed", tone: "bad" }],
  ];
  expect(await renderTable(columns, rows, surface())).toBe(
    ["NAME     NOTE   STATUS", "日本語          Ready", "e\u0301😀      a\\nb   Failed", ""].join("\n"),
  );
});

test("more rows than a call can take arguments are rendered", async () => {
  const rows = Array.from({ length: 150_000 }, (_, index) => [`db-${index}`, "", "Ready"]);
  expect((await renderTable(columns, rows, surface(80))).split("\n")).toHaveLength(150_002);
});

test("details are aligned, and a table in them is boxed only on a terminal", async () => {
  const sections = [
    {
      fields: [
        ["Name", "db"],
        ["Namespace", "shop"],
      ],
    },
    { title: "Parameters", data: { tls: "on" } },
    { title: "Bindings", table: { headers: ["NAME"], rows: [["web"]] } },
    { title: "Events", lines: [] },
  ];
  expect(await renderDetails(sections, surface())).toBe(
    'Name:       db\nNamespace:  shop\n\nParameters:\n  tls: "on"\n\nBindings:\n  NAME\n  web\n\nEvents:\n  <none>\n',
  );
  expect(await renderDetails(sections, surface(80))).toContain("  │ web  │\n");
});

test("no renderer lets a control character through", async () => {
  const property = fc.asyncProperty(hostile, fc.constantFrom(undefined, 5, 200), async (text, width) => {
    const table = { headers: [text], rows: [[text]] };
    const section = { title: text, fields: [[text, text]], table, data: { [text]: text }, lines: [text] };
    expect(await renderDetails([section], surface(width))).not.toMatch(obeyed);
    expect(await renderTable(columns, [[text, { text }, text]], surface(width))).not.toMatch(obeyed);
  });
  await fc.assert(property, { seed: 1 });
});

test("JSON and YAML are safe to show, and read back unchanged in YAML 1.1 and 1.2", async () => {
  const tricky = fc.constantFrom(
    "on",
    "N",
    "~",
    "1_000",
    "0o14",
    "012",
    "1:30",
    "1e3",
    "2001-01-01",
    "<<",
    '{"a":"b"}',
    `["it's"]`,
    "=",
    "",
  );
  const text = fc.oneof(hostile, tricky);
  const values = fc.dictionary(text, fc.oneof(text, fc.array(text)), { noNullPrototype: true });
  const property = fc.asyncProperty(values, async (value) => {
    const [json, yaml] = [renderJson(value), await renderYaml(value)];
    expect(json + yaml).not.toMatch(obeyed);
    expect(JSON.parse(json)).toEqual(value);
    expect(load(yaml)).toEqual(value);
    // Ours refuses whatever YAML 1.1 and 1.2 would read differently.
    if (!Object.hasOwn(value, "__proto__")) expect(await parseDocument(yaml, { name: "it" })).toEqual(value);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test.skipIf(process.platform === "win32")("bash reads back every quoted word", () => {
  const words = fc.sample(hostile, { seed: 1, numRuns: 500 });
  const line = words.map(quoteForShell).join(" ");
  expect(line).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  const echoed = execFileSync("bash", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" });
  expect(echoed.split("\0").slice(0, -1)).toEqual(words);
});
