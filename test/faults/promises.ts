// Promises 11 to 16 of docs/architecture.md. Each function returns what breaks its promise.

import { gunzipSync } from "node:zlib";
import type { Json } from "../../sandbox/http.ts";
import type { Context } from "../../src/commands/cli/context.ts";
import { parseArgv, runInvocation } from "../../src/commands/cli/parse-argv.ts";
import { createProgram } from "../../src/commands/cli/program.ts";
import { type Result, words } from "../support/cli.ts";
import { isChange, type Request } from "./faults.ts";

/** What the backend has, and the objects and open records of the cluster. */
export interface Holdings {
  services: string[];
  holders: Json[];
}

export interface Evidence {
  before: Holdings;
  after: Holdings;
  standsFor(objectOrRecord: Json, service: string): boolean;
}

export interface Credential {
  value: string;
  mayGoTo?(request: Request): boolean;
}

const nameOf = (holder: Json): string => (holder.object ?? holder.metadata).name;
/** A retained object and its record have the same one. */
const uidOf = (holder: Json): string => holder.uid ?? holder.metadata.uid;
const isLive = ({ metadata }: Json): boolean => Boolean(metadata) && !metadata.deletionTimestamp;

/** The parts of a composite or of a RabbitMQ binding are named after the whole. */
const goesBy = (holder: Json, name: string): boolean => `${nameOf(holder)}-`.startsWith(`${name}-`);

function losses({ before, after, standsFor }: Evidence) {
  return before.services
    .filter((service) => !after.services.includes(service))
    .map((service) => ({ service, holders: before.holders.filter((each) => standsFor(each, service)) }));
}

const ANNOUNCEMENT = /\b(destroys|revokes|also deletes|WILL DELETE)\b|^\S+ +\S+\/\S+ .* (deleted|revoked)$/;

/** 11. Since a run may be killed at the very request that destroys, this also shows that the word came first. */
export function unannouncedLosses(evidence: Evidence, stderr: string): string[] {
  const announcements = stderr.split("\n").filter((line) => ANNOUNCEMENT.test(line));
  const names = announcements.flatMap((line) =>
    [...line.matchAll(/(?:\w\/|among them )([\w-]+)/g)].map(([, name]) => name),
  );
  const isAnnounced = (holders: Json[]): boolean =>
    names.some((name) => holders.length === 0 || holders.some((holder) => goesBy(holder, name)));
  return losses(evidence)
    .filter(({ holders }) => !isAnnounced(holders))
    .map(({ service }) => service);
}

/** 12. No command of the matrix names two holders of one service, so a second one always wants it. */
export function lostThoughHeld(evidence: Evidence): string[] {
  const live = evidence.after.holders.filter(isLive).map(uidOf);
  return losses(evidence)
    .map(({ service, holders }) => ({ service, uids: [...new Set(holders.map(uidOf))] }))
    .filter(({ uids }) => uids.length > 1 || live.includes(uids[0]))
    .map(({ service }) => service);
}

/** 13. The real command tree reads each printed command: its words, its flags, their values and its operands. */
export async function brokenCommands(output: string): Promise<string[]> {
  const broken: string[] = [];
  for (const [, line] of output.matchAll(/^ +(?:kubectl )?svcat (.+)$/gm)) {
    const argv = words(line);
    try {
      const invocation = parseArgv(createProgram("svcat", {} as Context, argv), argv);
      invocation.command.action(() => {});
      if (!invocation.wantsHelp) await runInvocation(invocation);
    } catch (error) {
      broken.push(`${line}: ${error.message}`);
    }
  }
  return broken;
}

/** 13. `describe` must find each name that a result line begins with, or else the thing must be gone. */
export async function refusedNames(
  stdout: string,
  objects: Json[],
  describe: (label: string, isPresent: boolean) => Promise<Result>,
): Promise<string[]> {
  const refused: string[] = [];
  // A workload's name is kubectl's.
  for (const [label, noun, name] of stdout.matchAll(/^(?!deployment\/)(\w+)[\w.-]*\/([^\s:]+)/gm)) {
    const isPresent = objects.some(
      ({ kind, metadata }) => kind.toLowerCase().endsWith(noun) && metadata.name === name,
    );
    const { code, stderr } = await describe(label, isPresent);
    if (code !== 0 && (isPresent || code !== 1 || !/not found/.test(stderr)))
      refused.push(`${label}: ${stderr}`);
  }
  return refused;
}

/** 14. Another operator has a namesake, which the command line does not mean. */
export function bystanderChanges(was: Json, is: Json | undefined, requests: Request[]): string[] {
  const writes = requests.filter((request) => isChange(request) && request.path.includes(was.apiVersion));
  const isSame = is?.metadata.resourceVersion === was.metadata.resourceVersion;
  return [
    ...writes.map(({ method, path }) => `${method} ${path}`),
    ...(isSame ? [] : [`${was.kind} ${was.metadata.name} has changed`]),
  ];
}

/** 15. Records, Events and snapshots reach the cluster in requests, so those are searched with the rest. */
export function leakedCredentials(credentials: Credential[], texts: string[], requests: Request[]): string[] {
  const sent = requests.map((request) => ({ request, text: textOf(request) }));
  return credentials.flatMap(({ value, mayGoTo }) => {
    const inForm = `${new URLSearchParams({ "": value })}`.slice(1);
    const forms = [value, btoa(value), encodeURIComponent(value), inForm];
    const isIn = (text: string): boolean => forms.some((form) => text.includes(form));
    return [
      ...texts.filter(isIn),
      ...sent
        .filter(({ request, text }) => isIn(text) && !mayGoTo?.(request))
        .map(({ request }) => `${request.method} ${request.origin ?? ""}${request.path}`),
    ];
  });
}

function textOf({ url, headers, content }: Request): string {
  const [, basic = ""] = /^Basic (.*)/.exec(headers.authorization ?? "") ?? [];
  const unpacked = [...content.matchAll(/"(H4sI[^"]+)"/g)].map(([, data]) =>
    gunzipSync(Buffer.from(data, "base64")),
  );
  return [url, ...Object.values(headers), atob(basic), content, ...unpacked].join("\n");
}

/** 16. `atExit` is what the backend had as the command ended, before the operator was waited for. */
export function unfoundedClaims(evidence: Evidence, atExit: string[], stdout: string): string[] {
  const { before, after, standsFor } = evidence;
  const servicesOf = (name: string): string[] =>
    before.services.filter((id) => before.holders.some((each) => goesBy(each, name) && standsFor(each, id)));
  const remains = (id: string): boolean => after.services.includes(id);
  const hasObject = (id: string): boolean =>
    after.holders.some((each) => isLive(each) && standsFor(each, id));
  // A composite has no service of its own, and a line for each part that stays.
  const isRetainedPart = (id: string, whole: string): boolean =>
    [...stdout.matchAll(/^\S+\/(\S+) retained;/gm)].some(
      ([, part]) => part !== whole && servicesOf(part).includes(id),
    );
  const isTrue = (line: string): boolean => {
    if (/^old credentials of \S+ revoked$/.test(line))
      return before.services.some((id) => !atExit.includes(id));
    const [, name, claim = ""] = /^\S+\/(\S+) (.*)/.exec(line) ?? [];
    if (/^(deleted|purged)$/.test(claim))
      return servicesOf(name).every((id) => !atExit.includes(id) || isRetainedPart(id, name));
    if (/^(adopted|is adopted|moved)/.test(claim))
      return servicesOf(name).every((id) => remains(id) && hasObject(id));
    const isKept =
      /^(was already )?(abandoned|retained)|set to retain/.test(claim) && !/may still/.test(claim);
    return !isKept || servicesOf(name).every(remains);
  };
  return stdout.split("\n").filter((line) => !isTrue(line));
}

/** 16. The Secrets that the output calls kept. */
export function keptSecrets(stdout: string): string[] {
  return [...stdout.matchAll(/its Secret "([^"]+)" is kept/g)].map(([, name]) => name);
}
