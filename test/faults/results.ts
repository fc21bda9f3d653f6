// What a run of the matrix has found so far. It is on disk, so that workers can share it and a later run add to it.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Fault, Target } from "./faults.ts";
import type { Trial } from "./trial.ts";

/** One command line with one fault. */
interface Cell {
  line: string;
  target: Target;
  fault: string;
  trials: Trial[];
}

const directory =
  process.env.FAULT_RESULTS ?? fileURLToPath(new URL("../../node_modules/.cache/faults", import.meta.url));
const [cells, claims] = [join(directory, "cells"), join(directory, "claims")];

const fileOf = (line: string, { target, name }: Fault): string =>
  join(cells, encodeURIComponent(`${line}: ${name} (${target}).json`));
const read = (file: string): Cell => JSON.parse(readFileSync(file, "utf8"));

export function prepareResults(isResumed: boolean): void {
  for (const each of [cells, claims]) {
    if (each === claims || !isResumed) rmSync(each, { recursive: true, force: true });
    mkdirSync(each, { recursive: true });
  }
}

/** True for the one worker that asks first. */
export function claim(line: string): boolean {
  return mkdirSync(join(claims, encodeURIComponent(line)), { recursive: true }) !== undefined;
}

export function hasPassed(line: string, fault: Fault): boolean {
  const file = fileOf(line, fault);
  return existsSync(file) && !read(file).trials.some(({ report }) => report);
}

export function save(line: string, fault: Fault, trials: Trial[]): void {
  const cell: Cell = { line, target: fault.target, fault: fault.name, trials };
  writeFileSync(fileOf(line, fault), JSON.stringify(cell));
}

/** A table in Markdown for each kind of server. */
export function describeCounts(): string {
  const all = readdirSync(cells).map((name) => read(join(cells, name)));
  const outcomes = ["succeeded", "failed, then finished", "missed", "broke an invariant"];
  const row = (...columns: unknown[]): string =>
    `| ${columns.map((each) => each.toLocaleString("en")).join(" | ")} |`;
  const sum = (title: string, own: Cell[]): string => {
    const trials = own.flatMap((cell) => cell.trials);
    const counts = outcomes.map((wanted) => trials.filter(({ outcome }) => outcome === wanted).length);
    return row(
      title,
      trials.reduce((total, { strikes }) => total + strikes, 0),
      trials.length,
      ...counts,
    );
  };
  const tables = ["API server", "platform"].map((target) => {
    const own = all.filter((cell) => cell.target === target && cell.trials.length > 0);
    const names = [...new Set(own.map(({ fault }) => fault))].sort();
    return [
      `Faults on the ${target}, in ${new Set(own.map(({ line }) => line)).size} command lines:\n`,
      row(
        "Fault",
        "Requests struck",
        "Trials",
        "Succeeded",
        "Failed, then finished",
        "Missed",
        "Broke an invariant",
      ),
      row("---", ...Array(6).fill("---:")),
      ...names.map((name) =>
        sum(
          name,
          own.filter(({ fault }) => fault === name),
        ),
      ),
      sum("Total", own),
    ].join("\n");
  });
  return tables.join("\n\n");
}
