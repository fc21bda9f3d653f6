import fc from "fast-check";
import { expect, test } from "vitest";
import { splitCsv } from "../../src/base/csv.ts";
import { renderCsv } from "../../src/render/csv.ts";

test("a CSV row keeps its cells apart, and no cell is a formula, whichever separator is assumed", () => {
  const text = fc.string({ unit: fc.constantFrom(...'a1=+-@",; \t\r\n＝') });
  fc.assert(
    fc.property(fc.array(text, { minLength: 2 }), (row) => {
      const [line, ...rest] = renderCsv([row]).split(/\r|\n/);
      const cells = splitCsv(line);
      expect([cells.length, rest]).toEqual([row.length, [""]]);
      for (const cell of [...cells, ...line.split(";")]) expect(cell).not.toMatch(/^[\s"]*[=+\-@＝]/);
    }),
    { seed: 1 },
  );
  expect(renderCsv([[-1.5, undefined, "a,b", "-x"]])).toBe(`-1.5,,"a,b",'-x\n`);
});
