import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { renderDetails } from "../../src/render/details.ts";
import { renderTable } from "../../src/render/table.ts";

const surface = (width?: number) => ({ width, paint: (_, text) => text });
const columnsOf = (...headers) => headers.map((header, index) => ({ header, cell: (row) => row[index] }));
const linesOf = (...lines) => `${lines.join("\n")}\n`;

const columns = columnsOf("NAME", "NAMESPACE", "DESCRIPTION", "TYPE", "STATUS");
const rows = [
  ["orders", "", "A database with a server of its own, and backups", "(sql,database,managed)", "Ready"],
  ["cache", "", "", "(redis)", "Failed"],
];

test("as the terminal narrows, empty columns go, prose wraps, and then wide columns move beneath", async () => {
  expect(await renderTable(columns, rows, surface(120))).toBe(await renderTable(columns, rows, surface()));
  expect(await renderTable(columns, rows, surface(76))).toBe(
    linesOf(
      "NAME     DESCRIPTION                         TYPE                     STATUS",
      "orders   A database with a server of its     (sql,database,managed)   Ready",
      "         own, and backups",
      "cache                                        (redis)                  Failed",
    ),
  );
  expect(await renderTable(columns, rows, surface(30))).toBe(
    linesOf(
      "NAME     STATUS",
      "orders   Ready",
      "    A database with a server",
      "    of its own, and backups",
      "    type: (sql,database,",
      "          managed)",
      "",
      "cache    Failed",
      "    type: (redis)",
    ),
  );
});

test("a status stays in its column, though it is the widest", async () => {
  const stuck = ["orders", "acme-mysql", { text: "DeprovisionCallFailed", tone: "bad" }];
  expect(await renderTable(columnsOf("NAME", "CLASS", "STATUS"), [stuck], surface(32))).toBe(
    linesOf("NAME     STATUS", "orders   DeprovisionCallFailed", "    class: acme-mysql"),
  );
});

test("any table fits, with every word whole, grouped or not", async () => {
  const word = fc.string({ unit: fc.constantFrom("x", "-", "😀", "e\u0301"), minLength: 1, maxLength: 8 });
  const prose = fc.array(word, { maxLength: 40, size: "max" }).map((words) => words.join(" "));
  const table = fc.array(fc.tuple(word, prose, prose, word, word), { maxLength: 5 });
  const wordsOf = (text) => text.split(/\s+/).filter((each) => !/^([A-Z]*|[a-z]+:)$/.test(each));
  const grouped = columns.map((column, index) => ({ ...column, group: { 3: "title", 1: "detail" }[index] }));
  const width = fc.integer({ min: 24, max: 140 });
  const property = fc.asyncProperty(table, width, fc.boolean(), async (cells, room, isGrouped) => {
    // Numbered, so that no two rows share a group.
    const numbered = cells.map((row, index) => row.with(3, `${row[3]}${index}`));
    const text = await renderTable(isGrouped ? grouped : columns, numbered, surface(room));
    if (cells.length > 0)
      for (const line of text.split("\n")) expect(stringWidth(line)).toBeLessThanOrEqual(room);
    expect(wordsOf(text).sort()).toEqual(wordsOf(numbered.flat().join(" ")).sort());
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test("a name that is wider than the terminal stays whole, and prose without spaces wraps", async () => {
  const name = "a-name-that-is-wider-than-the-window";
  const text = await renderTable(columnsOf("NAME", "DESCRIPTION"), [[name, "日本語".repeat(5)]], surface(24));
  expect(text).toBe(linesOf("NAME", name, "    日本語日本語日本語日", "    本語日本語"));
});

test("a watch lines later rows up, and repeats the header only when the columns change", async () => {
  const watched = columnsOf("NAME", "CAUSE", "STATUS");
  const printed = {};
  const print = (row) => renderTable(watched, [row], surface(40), { printed });
  expect(await print(["long-name", "", "Ready"])).toBe(
    linesOf("NAME        CAUSE   STATUS", "long-name           Ready"),
  );
  expect(await print(["a", "y", "Failed"])).toBe("a           y       Failed\n");
  expect(await print(["a", "the broker does not answer", "Failed"])).toBe(
    linesOf("NAME        STATUS", "a           Failed", "    cause: the broker does not answer"),
  );
});

test("a description wraps sentences and trees, and never a command or a password", async () => {
  const command = "svcat deprovision orders --abandon --cascade -n shop";
  const password = "correct  horse battery staple and then some more";
  const sections = [
    {
      fields: [
        ["Undo", `Go back with: ${command}`],
        ["Password", { text: password, verbatim: true }],
      ],
    },
    {
      lines: [
        "  ├─ instance/orders: scheduled for deletion 3d ago",
        "  If the broker is gone for good, let go of it:",
        `    ${command}`,
        `TOKEN=1 ${command}`,
      ],
    },
  ];
  expect(await renderDetails(sections, surface(42))).toBe(
    linesOf(
      "Undo:",
      "  Go back with:",
      `  ${command}`,
      "Password:",
      `  ${password}`,
      "",
      "  ├─ instance/orders: scheduled for",
      "  │    deletion 3d ago",
      "  If the broker is gone for good, let go",
      "    of it:",
      `    ${command}`,
      `TOKEN=1 ${command}`,
    ),
  );
});
