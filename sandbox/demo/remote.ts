import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { Answer, DemoBroker } from "../broker/broker.ts";
import { LOOPBACK, listen } from "../http.ts";

const OPERATIONS = ["provision", "update", "deprovision", "bind", "unbind", "catalog"];
const ANSWER = /^([45]\d\d|ok|hang|async|async-fail|async-hang)$/;

export const BROKER_USAGE = `\
  broker OPERATION ANSWER   for example: broker deprovision 500
                            OPERATION: ${OPERATIONS.join(", ")}
                            ANSWER: an error status, ok, hang, async, async-fail, async-hang
  broker slow SECONDS       answer late
  broker vanish             stop listening
  broker mend               work again
  broker services           list what the broker really holds`;

/** Writes a `broker` command, with which a person in the sandbox's shell steers the demo broker. */
export async function writeBrokerCommand(path: string, broker: DemoBroker): Promise<void> {
  const server = createServer(async (request, response) => {
    const output = await obey(broker, (request.url ?? "").split("/").slice(1));
    response.writeHead(output === undefined ? 400 : 200).end(output ?? `Usage:\n${BROKER_USAGE}\n`);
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

/** What to print, or undefined if the words make no sense. */
async function obey(broker: DemoBroker, [verb = "", value = ""]: string[]): Promise<string | undefined> {
  if (verb === "services") return [...broker.services.byId.keys()].map((id) => `${id}\n`).join("");
  if (verb === "vanish") await broker.vanish();
  else if (verb === "slow" && /^\d+$/.test(value)) broker.slow(Number(value) * 1000);
  else if (OPERATIONS.includes(verb) && ANSWER.test(value)) {
    broker.answer({ [verb]: Number(value) || (value as Answer) });
  } else if (verb === "mend") {
    broker.answer({});
    broker.slow(0);
    await broker.return();
  } else return undefined;
  return "";
}
