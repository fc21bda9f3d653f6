import { messageOf } from "../../base/errors.ts";
import type { ClientOptions } from "../options.ts";
import type { HttpRequest, Response } from "./round-trip.ts";

const longestBody = 10_000;

/** As in kubectl, level 6 logs requests, 7 adds their headers, and 8 adds bodies. */
export async function logged(
  { level, origin, clock, log }: ClientOptions & { level: number; origin: string },
  { method, path, headers, body }: HttpRequest,
  holdsSecrets: boolean,
  send: () => Promise<Response>,
): Promise<Response> {
  if (level < 6) return send();
  const shown = (text: string): string => (holdsSecrets ? "<hidden>" : text.slice(0, longestBody).trimEnd());
  const started = clock.now();
  const logRequest = (outcome: string): void => {
    log(`${method} ${origin}${path} ${outcome} in ${Math.round(clock.now() - started)} ms`);
    for (const [name, value] of level >= 7 ? Object.entries(headers) : []) {
      log(`  ${name}: ${name === "Authorization" ? `${String(value).split(" ")[0]} <hidden>` : value}`);
    }
    if (level >= 8 && body !== undefined) log(`  request body: ${shown(body)}`);
  };
  const response = await send().catch((error) => {
    logRequest(`failed (${messageOf(error)})`);
    throw error;
  });
  logRequest(String(response.status));
  if (level < 8) return response;

  async function* echoed(): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const piece of response.body) {
      if (size < longestBody) log(`  response body: ${shown(piece.toString())}`);
      size += piece.length;
      yield piece;
    }
  }
  return { ...response, body: echoed() };
}
