// Cells that have left their table's columns, each behind its header.

import type { Surface } from "./surface.ts";
import { type Measure, painted, type SafeCell } from "./text.ts";
import { wrap } from "./wrap.ts";

export interface Fact {
  /** Escaped. */
  header: string;
  value: SafeCell;
}

const gap = "   ";

function isProse({ header }: Pick<Fact, "header">): boolean {
  return header === "DESCRIPTION";
}

/** As many on a line as fit, with no value split that could stay whole. A description leads, unlabelled. */
export function factLines(facts: Fact[], room: number, measure: Measure, surface: Surface): string[] {
  const lines: string[] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const { header, value } of facts.toSorted((a, b) => Number(isProse(b)) - Number(isProse(a)))) {
    if (value.text === "") continue;
    const paint = (text: string): string => painted(text, value.tone, surface);
    if (isProse({ header })) {
      for (const line of wrap(value.text.trim(), room, measure)) lines.push(paint(line));
      continue;
    }
    const label = `${header.toLowerCase()}:`;
    const start = surface.paint("quiet", label);
    const size = measure(label) + 1 + measure(value.text);
    if (used + gap.length + size <= room) {
      lines[lines.length - 1] += `${gap}${start} ${paint(value.text)}`;
      used += gap.length + size;
      continue;
    }
    const margin = measure(label) + 1;
    const beside = wrap(value.text, room - margin, measure);
    if (beside.every((line) => margin + measure(line) <= room)) {
      for (const [row, line] of beside.entries())
        lines.push((row === 0 ? `${start} ` : " ".repeat(margin)) + paint(line));
    } else {
      lines.push(start);
      for (const line of wrap(value.text, room - 2, measure)) lines.push(`  ${paint(line)}`);
    }
    used = size;
  }
  return lines;
}
