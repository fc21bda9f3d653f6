import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { decodeText, MissingFile, readTextFile } from "../../src/base/text-file.ts";
import { scratch } from "../k8s/support.ts";

const text = "名前: café 😀\r\nsize: 3\n";
const notes = { what: "notes file", limit: 1024 };
const utf16 = (content) => Buffer.from(content, "utf16le");

test.each([
  ["UTF-8", Buffer.from(text)],
  ["UTF-8 with a mark", Buffer.from(`\ufeff${text}`)],
  ["UTF-16LE with a mark", utf16(`\ufeff${text}`)],
  ["UTF-16BE with a mark", utf16(`\ufeff${text}`).swap16()],
])("reads %s", (_, bytes) => expect(decodeText(bytes)).resolves.toBe(text));

test.each([
  ["UTF-16 with no mark", utf16("size: 3")],
  ["Latin-1", Buffer.from("café", "latin1")],
  ["half a UTF-16 character", utf16("\ufeffabc").subarray(0, 7)],
  ["a lone surrogate", utf16("\ufeffa\ud800b")],
  ["UTF-32", Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0])],
  ["a stray NUL", Buffer.from("size: 3 and a good deal more\0!")],
])("refuses %s", (_, bytes) =>
  expect(decodeText(bytes)).rejects.toThrow("is not UTF-8 text, or UTF-16 with a byte order mark"),
);

test("keeps a replacement character that was really written", () =>
  expect(decodeText(Buffer.from("a\ufffdb"))).resolves.toBe("a\ufffdb"));

test("names what is wrong with a path", async () => {
  const { directory, path } = scratch({ full: "x".repeat(1024), over: "x".repeat(1025) });
  expect(await readTextFile(path("full"), notes)).toHaveLength(1024);
  await expect(readTextFile(path("over"), notes)).rejects.toThrow("larger than the limit of 1 KiB");
  await expect(readTextFile(directory, notes)).rejects.toThrow(`the notes file ${directory} is a directory`);
  await expect(readTextFile(path("absent"), notes)).rejects.toBeInstanceOf(MissingFile);
});

test.skipIf(process.platform === "win32")("reads a pipe, and refuses a device with no end", async () => {
  await expect(readTextFile("/dev/zero", notes)).rejects.toThrow("larger than the limit of 1 KiB");
  const pipe = scratch().path("pipe");
  execFileSync("mkfifo", [pipe]);
  const [read] = await Promise.all([readTextFile(pipe, notes), writeFile(pipe, text)]);
  expect(read).toBe(text);
});
