import { fstatSync, statSync, writeSync } from "node:fs";
import type { OutputStream } from "./streams.ts";

/**
 * Writes straight to a pipe or a file, because loading Node's streams would be a fifth of our start-up.
 * `openStream` is called for a terminal, and for a descriptor that will not block when it is full.
 */
export function outputTo(
  descriptor: number,
  openStream: () => NodeJS.WriteStream,
  onError: (error: NodeJS.ErrnoException) => void,
): OutputStream {
  if (mayBeTerminal(descriptor)) return openStream().on("error", onError);
  let stream: NodeJS.WriteStream | undefined;
  return {
    write(text) {
      let rest = Buffer.from(text);
      try {
        while (stream === undefined && rest.length > 0) rest = rest.subarray(writeSync(descriptor, rest));
      } catch (cause) {
        const error = cause as NodeJS.ErrnoException;
        if (error.code !== "EAGAIN") return onError(error);
        stream = openStream().on("error", onError);
      }
      stream?.write(rest);
    },
  };
}

function mayBeTerminal(descriptor: number): boolean {
  const stats = fstatSync(descriptor);
  return stats.isCharacterDevice() && stats.rdev !== statSync("/dev/null", { throwIfNoEntry: false })?.rdev;
}
