// One command, once, with one fault at one of its requests, and then again without.

import { expect } from "vitest";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { kubeconfig } from "../k8s/support.ts";
import type { Result } from "../support/cli.ts";
import type { ProxiedRequest } from "../support/proxy.ts";
import { World } from "../support/test-world.ts";
import { EXPIRED_CONTINUE, type Fault } from "./faults.ts";
import { startInProcess } from "./in-process.ts";
import {
  expectPromisesKept,
  falselyDeleted,
  type Provider,
  readClusterState,
  unguardedWrites,
} from "./invariants.ts";

export interface Scenario {
  name: string;
  /** BROKER stands for the broker's address, and HOME for the test's directory. */
  command: string;
  given(world: World): Promise<Provider>;
  /** Asserts that the job is done. Exit code 0 must mean this, with no further wait. */
  finished(world: World): Promise<unknown>;
  /** How many services exist in the end. */
  services: number;
  /** The command is meant to make the broker delete something. */
  deletes?: boolean;
  /** The command is meant to stop tracking a service. */
  forgets?: boolean;
  /** The error of a second run, when the first did all of the job and could not tell. */
  nothingLeft?: RegExp;
}

export interface Injection {
  fault: Fault;
  /** Which of the requests that the fault suits, counted from 1; or each of them, the first time it is sent. */
  nth: number | "each";
  /** Only a process of its own shows that nothing is left to keep it alive. */
  spawn?: boolean;
}

/** "missed": the run made fewer such requests than the run that they were counted in. */
export type Outcome = "succeeded" | "failed, then finished" | "missed";

/** A stall costs this long. A machine too busy to answer within it also ends a run, in a true error. */
const requestTimeout = "1s";
const longestRun = 60_000;
const staleToken = "stale";

export async function runTrial(sandbox: Sandbox, scenario: Scenario, injection?: Injection) {
  const world = await World.open(sandbox);
  const story = [
    `${scenario.command}${injection ? `, with "${injection.fault.name}" at number ${injection.nth}` : ""}`,
  ];
  try {
    return await judge(world, scenario, injection, story);
  } catch (error) {
    error.message = `${error.message}\n${story.join("\n")}`;
    throw error;
  } finally {
    await world.close();
  }
}

async function judge(world: World, scenario: Scenario, injection: Injection | undefined, story: string[]) {
  const provider = await scenario.given(world);
  const command = scenario.command.replace("BROKER", provider.url).replace("HOME", world.directory);
  const before = await readClusterState(world, provider);
  let atStart = before.objects;
  const check = async (run: string, result: Result, requests: ProxiedRequest[]) => {
    story.push(`${run} run, exit code ${result.code}:`, result.stdout + result.stderr);
    expect(result.stderr).not.toMatch(/unexpected failure|^\s+at .*:\d+|\bundefined\b/m);
    expect(unguardedWrites(requests, atStart, world.api), "writes that could hit a namesake").toEqual([]);
    if (result.code === 0) await scenario.finished(world);
    const { forgotten, present } = await expectPromisesKept(
      world,
      provider,
      before,
      Boolean(scenario.deletes),
    );
    if (!scenario.forgets) expect(forgotten, "services with no finalizer and no record").toEqual([]);
    expect(falselyDeleted(result.stdout, present)).toEqual([]);
    atStart = present;
  };

  const first = await runThroughProxy(world, command, injection);
  const { result, requests, struck, strikes } = first;
  story.push(
    ...requests.map(
      (each) => `${each === struck ? ">" : " "} ${each.method} ${each.url} ${each.status ?? ""}`,
    ),
  );
  await check("first", result, requests);
  expectTrueEnding(result, struck && injection?.fault, struck);

  if (result.code !== 0) {
    const second = await runThroughProxy(world, command);
    await check("second", second.result, second.requests);
    if (second.result.code !== 0) {
      expect(second.result.stderr, "the second run").toMatch(scenario.nothingLeft ?? /^$/);
      await scenario.finished(world);
    }
  }
  expect(await provider.services(), "services at the broker").toHaveLength(scenario.services);
  const outcome: Outcome = !struck ? "missed" : result.code === 0 ? "succeeded" : "failed, then finished";
  return { outcome, requests, strikes };
}

function expectTrueEnding({ code, stderr }: Result, fault?: Fault, struck?: ProxiedRequest): void {
  if (code === 0 || code === fault?.exitCode) return;
  const said = stderr.replace(/\s+/g, " ");
  expect(code, "the exit code").toBe(1);
  if (said.includes(`within ${requestTimeout}`)) return;
  expect(fault?.error && !fault.isHarmless?.(struck), "whether this fault may fail the command").toBe(true);
  expect(said, "a true error").toMatch(fault.error);
}

function aim({ fault, nth }: Injection): (request: ProxiedRequest) => boolean {
  let suited = 0;
  const awaitingRepeat = new Set<string>();
  return (request) => {
    if (!fault.suits(request)) return false;
    if (nth !== "each") return ++suited === nth;
    const key = JSON.stringify([request.method, request.url, request.body]);
    if (awaitingRepeat.delete(key)) return false;
    awaitingRepeat.add(key);
    return true;
  };
}

async function runThroughProxy(world: World, command: string, injection?: Injection) {
  const proxy = await world.proxy();
  const { token, certificate } = world.api.access;
  const tokenFile = world.file("token", staleToken);
  const cluster = { server: proxy.url, "certificate-authority-data": btoa(certificate) };
  const config = world.file(
    "faulty",
    JSON.stringify(kubeconfig(cluster, { tokenFile }, { namespace: world.namespace })),
  );
  let struck: ProxiedRequest | undefined;
  let strikes = 0;
  const isTarget = injection && aim(injection);
  let isExpired = false;
  const expireToken = () => {
    isExpired = true;
    return { tokenFile, fresh: token };
  };

  proxy.intercept(async (request, forward, response) => {
    // The program's token works only while the proxy swaps it for a real one, so the 401 is the server's own.
    const signIn = () => {
      if (!isExpired) request.headers.authorization = `Bearer ${token}`;
    };
    if (request.query.get("continue") === EXPIRED_CONTINUE) return { status: 410 };
    if (!isTarget?.(request)) return void signIn();
    strikes++;
    struck = request;
    const land = () => {
      signIn();
      return forward();
    };
    return injection.fault.strike({ request, forward: land, response, expireToken, kill: running.kill });
  });
  const line = injection?.fault.hangs ? `${command} --request-timeout ${requestTimeout}` : command;
  const running =
    injection?.spawn || injection?.fault.exitCode
      ? world.start(line, { kubeconfig: config })
      : startInProcess(world, line, config);
  let isOverdue = false;
  const watchdog = setTimeout(() => {
    isOverdue = true;
    running.kill("SIGKILL");
  }, longestRun);
  const result = await running.result;
  clearTimeout(watchdog);
  if (isOverdue) result.code = Number.NaN;
  return { result, requests: proxy.requests, struck, strikes };
}
