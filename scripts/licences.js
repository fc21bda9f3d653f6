import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence and notice files of every package that one of these bundled files came from. */
export function licencesOf(inputs, root) {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = new Set([...packages].map((directory) => noticeOf(join(root, directory))));
  return [...notices].sort().join(`\n${"-".repeat(80)}\n\n`);
}

function noticeOf(directory) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(join(directory, "package.json"), "utf8"),
  );
  const texts = readdirSync(directory)
    .filter((file) => /^(?:licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(directory, file), "utf8").trim());
  if (texts.length === 0 && license === undefined) throw new Error(`${name} states no licence`);
  const body =
    texts.join("\n\n") || `By ${author?.name ?? author ?? "its authors"}. The package has no licence file.`;
  return `${name} ${version} (${license ?? "see below"})\n\n${body}\n`;
}
