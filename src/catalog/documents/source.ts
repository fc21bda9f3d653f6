import type { CommandLine } from "../../base/advice.ts";
import { Failure, UsageError } from "../../base/errors.ts";
import { formatSize, mebibyte } from "../../base/text-file.ts";

export const documentLimit = mebibyte;
export const depthLimit = 64;

/** Where a text came from, so that a refusal can say so. */
export interface Source {
  /** Begins a message: "the parameters file p.yaml", "--params-json". */
  name: string;
  /** It was typed as an argument, so a fault in it is wrong usage. */
  onCommandLine?: boolean;
  /** In bytes, with aliases expanded; `documentLimit` if not given. */
  limit?: number;
  /** The text is part of a longer one, and this many lines come before it. */
  linesBefore?: number;
  /** kubectl would read it otherwise, so `yes` and `1_000` mean what they mean there. */
  isManifest?: boolean;
}

export function refusal(source: Source, problem: string, nextStep?: string, run?: CommandLine): Failure {
  const Kind = source.onCommandLine ? UsageError : Failure;
  return new Kind(`${source.name} ${problem}`, {
    advice: nextStep === undefined ? [] : [{ say: nextStep, run }],
  });
}

/** What is wrong at one place in a text. The reader that knows the place turns it into a refusal. */
export class ParseError extends Error {
  readonly nextStep: string | undefined;

  constructor(problem: string, nextStep?: string) {
    super(problem);
    this.nextStep = nextStep;
  }
}

/** Turns a parse error into a refusal that names its line, counted from 0. Any other error is left as it is. */
export function located(error: unknown, source: Source, text: string, line: number | undefined): unknown {
  if (!(error instanceof ParseError)) return error;
  const hasLine = line !== undefined && (!source.onCommandLine || text.includes("\n"));
  const place = hasLine ? ` (line ${line + 1 + (source.linesBefore ?? 0)})` : "";
  return refusal(source, `${error.message}${place}`, error.nextStep);
}

export function limitOf(source: Source): number {
  return source.limit ?? documentLimit;
}

export function checkSize(text: string, source: Source): void {
  if (Buffer.byteLength(text) > limitOf(source)) {
    throw refusal(source, `is larger than the limit of ${formatSize(limitOf(source))}`);
  }
}

export function checkDepth(levels: number): void {
  if (levels > depthLimit) throw new ParseError(`is nested deeper than the limit of ${depthLimit} levels`);
}
