// What differs on Windows. On any other system, these tests imitate the difference.

import { existsSync, readFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { scratch } from "../k8s/support.ts";
import { ROOT, SVCAT, startProgram } from "../support/cli.ts";

const asWindows = `
  Object.defineProperty(process, "platform", { value: "win32" });
  const fs = require("node:fs");
  const { fsyncSync, writeSync } = fs;
  fs.fsyncSync = (descriptor) => {
    // This throws unless it is open for writing, as a flush does on Windows.
    writeSync(descriptor, Buffer.alloc(0));
    fsyncSync(descriptor);
    console.log("flushed");
  };`;

const runAsWindows = (write, ...args) =>
  startProgram(process.execPath, ["--require", write("windows.cjs", asWindows), ...args]).result;

test("install plugin makes no link that kubectl could not run, and says what to do", async () => {
  const { path, write } = scratch();
  const result = await runAsWindows(write, SVCAT, "install", "plugin", "-p", path("bin"));
  expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("globally with npm") });
  expect(existsSync(path("bin"))).toBe(false);
});

test("a record that is stored nowhere else is forced onto the disk", async () => {
  const { directory, path, write } = scratch();
  const place = write("record.json", "{}");
  const contents = `
    import { fileStore } from "./src/engine/ledger/file-store.ts";
    fileStore(${JSON.stringify(directory)}).flush(${JSON.stringify({ place })});`;
  buildSync({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    platform: "node",
    outfile: path("flush.cjs"),
  });
  expect(await runAsWindows(write, path("flush.cjs"))).toEqual({ code: 0, stdout: "flushed\n", stderr: "" });
  expect(readFileSync(place, "utf8")).toBe("{}");
});
