import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { LOOPBACK, listen } from "../http.ts";

export interface Remote {
  usage: string;
  /** What to print, or undefined if the words make no sense. */
  obey(words: string[]): Promise<string | undefined>;
}

export const asLines = (names: string[]): string => names.map((name) => `${name}\n`).join("");

/** Writes a `broker` command, with which a person in the sandbox's shell steers what the operator manages. */
export async function writeBrokerCommand(path: string, { usage, obey }: Remote): Promise<void> {
  const server = createServer(async (request, response) => {
    const output = await obey((request.url ?? "").split("/").slice(1));
    response.writeHead(output === undefined ? 400 : 200).end(output ?? `Usage:\n${usage}\n`);
  });
  const script = `#!/usr/bin/env node
const words = process.argv.slice(2).map(encodeURIComponent).join("/");
fetch("http://${LOOPBACK}:${await listen(server)}/" + words).then(async (response) => {
  process.stdout.write(await response.text());
  process.exitCode = response.ok ? 0 : 2;
});
`;
  writeFileSync(path, script, { mode: 0o755 });
}

interface Steerable {
  /** The platform's own table, by operation. */
  faults: Record<string, { how: string } | undefined>;
  operations: string[];
  /** The ways in which an operation can go wrong. */
  ways: string[];
  services(): string[] | Promise<string[]>;
}

export function platformRemote({ faults, operations, ways, services }: Steerable): Remote {
  return {
    usage: `\
  broker OPERATION ANSWER   for example: broker delete ${ways[0]}
                            OPERATION: ${operations.join(", ")}
                            ANSWER: ${["ok", ...ways].join(", ")}
  broker mend               work again
  broker services           list what the platform really holds`,
    async obey([verb = "", how = ""]) {
      if (verb === "services") return asLines(await services());
      if (verb === "mend") for (const operation of operations) faults[operation] = undefined;
      else if (operations.includes(verb) && ways.includes(how)) faults[verb] = { how };
      else if (operations.includes(verb) && how === "ok") faults[verb] = undefined;
      else return undefined;
      return "";
    },
  };
}
