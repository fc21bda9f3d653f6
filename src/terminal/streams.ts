import type { Environment } from "../k8s/options.ts";
import type { Surface } from "../render/surface.ts";

export type InputStream = NodeJS.ReadableStream & { isTTY?: boolean };

/** When it is a terminal, it is a whole Node stream as well. */
export interface OutputStream {
  write(text: string): void;
  isTTY?: boolean;
  columns?: number;
}

export interface Streams {
  readonly stdin: InputStream;
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
}

const usualWidth = 80;

/** Whether the stream is a terminal that can move its cursor. */
export function isInteractive(stream: OutputStream, env: Environment): boolean {
  return stream.isTTY === true && env.TERM !== "dumb";
}

/** `FORCE_COLOR` outranks `NO_COLOR`, as it does in Node itself. */
export function wantsColour(stream: OutputStream, env: Environment): boolean {
  if (env.FORCE_COLOR) return env.FORCE_COLOR !== "0" && env.FORCE_COLOR !== "false";
  return !env.NO_COLOR && isInteractive(stream, env);
}

export async function surfaceOf(stream: OutputStream, env: Environment): Promise<Surface> {
  return {
    get width() {
      return stream.isTTY ? stream.columns || usualWidth : undefined;
    },
    paint: wantsColour(stream, env) ? await loadPaint() : (_, text) => text,
  };
}

async function loadPaint(): Promise<Surface["paint"]> {
  const { Chalk } = await import("chalk");
  const { green, yellow, red, dim, bold } = new Chalk({ level: 1 });
  const styles = { good: green, pending: yellow, bad: red, alarm: bold.red, quiet: dim, strong: bold };
  return (tone, text) => styles[tone](text);
}
