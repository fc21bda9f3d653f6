// One command with one fault, and then again without, judged after each run.

import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import type { Kind } from "../../sandbox/api/kinds.ts";
import type { Json } from "../../sandbox/http.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Result } from "../support/cli.ts";
import { World } from "../support/test-world.ts";
import type { Chain, Injection } from "./aim.ts";
import { isChange } from "./faults.ts";
import { startInProcess } from "./in-process.ts";
import {
  type ClusterState,
  expectPromisesKept,
  falselyDeleted,
  inventoryOf,
  type Provider,
  readClusterState,
  storedFiles,
  unguardedWrites,
} from "./invariants.ts";
import {
  brokenCommands,
  bystanderChanges,
  keptSecrets,
  leakedCredentials,
  lostThoughHeld,
  refusedNames,
  unannouncedLosses,
  unfoundedClaims,
} from "./promises.ts";
import { type Run, requestTimeout, runThroughProxies } from "./run.ts";

export interface Scenario {
  name: string;
  /** BROKER stands for the broker's address, and HOME for the test's directory. */
  command: string;
  given(world: World): Promise<Provider>;
  /** Asserts that the job is done. Exit code 0 must mean this, with no further wait. */
  finished(world: World, result?: Result): Promise<unknown>;
  /** How many services exist in the end. */
  services: number;
  /** The command is meant to make the broker delete something. */
  deletes?: boolean;
  /** The command is meant to stop tracking a service. */
  forgets?: boolean;
  /** The error of a second run, when the first did all of the job and could not tell. */
  nothingLeft?: RegExp;
  /** The job is to refuse, with this error. No fault may make it go ahead. */
  refusal?: RegExp;
  /** A kind of another operator. Its object `db` must not be touched. */
  bystander?: { kind: Kind; spec: Json };
}

/** "missed": the run made fewer such requests than the run that they were counted in. */
export type Outcome = "succeeded" | "failed, then finished" | "missed" | "broke an invariant";

export interface Trial {
  outcome: Outcome;
  strikes: number;
  /** What was broken, with every run's output and requests. */
  report?: string;
}

export interface Options {
  /** Gives each run with a fault a process of its own. SIGKILL always gets one. */
  spawn?: boolean;
}

/**
 * An operator that puts its finalizer back can win every round against a client that faults or a busy machine slow
 * down. The command then says so and is run again, as docs/operators.md says under Limits.
 */
const LOST_RACE = /keeps being changed by someone else/;

/** Returns the requests that the command makes when nothing is in its way. */
export function runUndisturbed(sandbox: Sandbox, scenario: Scenario, options: Options = {}) {
  return inScene(sandbox, scenario, async (scene) => {
    const run = await scene.run(undefined, options);
    await scene.finish(run);
    return run.requests;
  });
}

/**
 * A run that fails before it has changed anything leaves its scene as good as new. The next trial then takes that
 * scene, and the run that finishes the job there is the second run of them all.
 */
export async function runTrials(
  sandbox: Sandbox,
  scenario: Scenario,
  injections: Injection[],
  options: Options = {},
) {
  const trials: Trial[] = [];
  while (trials.length < injections.length) {
    const first = trials.length;
    await inScene(sandbox, scenario, async (scene) => {
      for (;;) {
        const run = await scene.run(injections[trials.length], options);
        trials.push(trialOf(scenario, run));
        const mayGoOn = run.result.code !== 0 && scene.isUntouched && trials.length < injections.length;
        if (!mayGoOn) return scene.finish(run);
      }
    }).catch((error) => {
      const at = Math.max(injections.indexOf(error.injection), first);
      trials[at] = brokenBy(error);
    });
  }
  return trials;
}

/**
 * Each run carries on from the one before it, and is struck further on, until one does the job. So each is the
 * second run of a trial and the first of the next. `longest` ends a chain whose runs keep making new changes.
 */
export async function runChain(sandbox: Sandbox, scenario: Scenario, chain: Chain, longest: number) {
  const trials: Trial[] = [];
  await inScene(sandbox, scenario, async (scene) => {
    for (;;) {
      const run = await scene.run(chain(), {});
      if (run.struck.length > 0 || trials.length === 0) trials.push(trialOf(scenario, run));
      const mayGoOn = !isDone(scenario, run.result) && run.struck.length > 0 && trials.length < longest;
      if (!mayGoOn) return scene.finish(run);
    }
  }).catch((error) => trials.push(brokenBy(error)));
  return trials;
}

function trialOf(scenario: Scenario, { result, struck: { length: strikes } }: Run): Trial {
  if (strikes === 0) return { outcome: "missed", strikes };
  return { outcome: isDone(scenario, result) ? "succeeded" : "failed, then finished", strikes };
}

function brokenBy({ message }: Error): Trial {
  return { outcome: "broke an invariant", strikes: 0, report: message };
}

function isDone({ refusal }: Scenario, { code, stderr }: Result): boolean {
  return refusal ? code === 1 && refusal.test(stderr) : code === 0;
}

async function inScene<T>(
  sandbox: Sandbox,
  scenario: Scenario,
  work: (scene: Scene) => Promise<T>,
): Promise<T> {
  const scene = new Scene(await World.open(sandbox), scenario);
  const explain = (error): never => {
    const found = error.showDiff ? `\nfound: ${JSON.stringify(error.actual)?.slice(0, 2000)}` : "";
    const place = error.stack?.match(/test\/faults\/\S+:\d+/)?.[0] ?? "";
    const message = [`${error.message}${found}`, `at ${place}`, ...scene.story].join("\n");
    throw Object.assign(new Error(message), { injection: scene.injection });
  };
  return scene
    .set()
    .then(() => work(scene))
    .finally(() => scene.world.close())
    .catch(explain);
}

/** Whether a name is accepted does not depend on the fault, so each is asked about once for a command line. */
const described = new Map<string, Result>();

class Scene {
  story: string[] = [];
  injection?: Injection;
  isUntouched = true;
  private provider: Provider;
  private command: string;
  private before: ClusterState & { services: string[]; files: string[]; bystander?: Json };
  private objects: Json[];
  /** By the runs of the present trial. */
  private told = "";

  constructor(
    readonly world: World,
    private readonly scenario: Scenario,
  ) {}

  async set(): Promise<void> {
    const { world, scenario } = this;
    const provider = await scenario.given(world);
    const { kind, spec } = scenario.bystander ?? {};
    const metadata = { name: "db", finalizers: ["example.test/bystander"] };
    this.provider = provider;
    this.command = scenario.command.replace("BROKER", provider.url).replace("HOME", world.directory);
    this.before = {
      ...(await readClusterState(world, provider)),
      services: await inventoryOf(provider),
      files: storedFiles(world),
      bystander: kind && (await world.api.create(kind, { metadata, spec })),
    };
    this.objects = this.before.objects;
  }

  async run(injection: Injection | undefined, options: Options): Promise<Run> {
    const { scenario, isUntouched } = this;
    if (isUntouched) [this.story, this.told] = [[], ""];
    this.injection = injection;
    const run = await this.judged(injection, options.spawn || injection?.fault.exitCode === 137);
    const hasNothingLeft = !isUntouched && scenario.nothingLeft?.test(run.result.stderr);
    if (!isDone(scenario, run.result) && !hasNothingLeft) expectTrueEnding(run, injection);
    return run;
  }

  async finish(first: Run): Promise<void> {
    const { world, scenario, provider } = this;
    let { result } = isDone(scenario, first.result) ? first : await this.judged();
    for (let tries = 0; tries < 2 && LOST_RACE.test(result.stderr); tries++)
      ({ result } = await this.judged());
    if (!isDone(scenario, result))
      expect(result.stderr, "the second run").toMatch(scenario.nothingLeft ?? /^$/);
    if (result.code !== 0) await scenario.finished(world);
    expect(await provider.services(), "services at the broker").toHaveLength(scenario.services);
  }

  private async judged(injection?: Injection, spawn?: boolean): Promise<Run> {
    const { world, scenario, provider, before } = this;
    const run = await runThroughProxies(world, this.command, { servers: provider.servers, injection, spawn });
    const { result, requests } = run;
    const { code, stdout, stderr } = result;
    const atExit = await inventoryOf(provider);
    this.story.push(storyOf(this.command, injection, run));
    this.told += stderr;

    expect(stderr).not.toMatch(/unexpected failure|^\s+at .*:\d+|\bundefined\b/m);
    const toCluster = requests.filter(({ target }) => target === "API server");
    expect(unguardedWrites(toCluster, this.objects, world.api), "writes that could hit a namesake").toEqual(
      [],
    );
    if (scenario.refusal) expect(code, "the exit code of a refusal").not.toBe(0);
    if (code === 0) await scenario.finished(world, result);
    const files = storedFiles(world);
    this.isUntouched &&= !requests.some(isChange) && isDeepStrictEqual(files, before.files);
    // The proxies and the disk show that nothing was changed. The cluster is read when the scene ends.
    const { forgotten, now } =
      this.isUntouched && injection && !isDone(scenario, result)
        ? { forgotten: [], now: before }
        : await expectPromisesKept(world, provider, before, Boolean(scenario.deletes));
    if (!scenario.forgets) expect(forgotten, "services with no finalizer and no record").toEqual([]);
    expect(falselyDeleted(stdout, now.objects)).toEqual([]);

    // The operator works on. What it has destroyed since the exit is held against a later look at the cluster.
    const services = await inventoryOf(provider);
    const later = isDeepStrictEqual(services, atExit) ? now : await readClusterState(world, provider);
    const evidence = {
      before: { services: before.services, holders: [...before.objects, ...before.records] },
      after: { services, holders: [...later.objects, ...later.records] },
      standsFor: provider.standsFor,
    };
    expect(unannouncedLosses(evidence, this.told), "11: destroyed without a word").toEqual([]);
    expect(lostThoughHeld(evidence), "12: destroyed, though another holder wants it").toEqual([]);
    expect(await brokenCommands(stdout + stderr), "13: printed commands").toEqual([]);
    expect(await refusedNames(stdout, this.inNamespace(now), this.describe), "13: printed names").toEqual([]);
    if (before.bystander && now !== before) {
      const bystander = await world.api.get(scenario.bystander.kind, "db");
      expect(bystanderChanges(before.bystander, bystander, requests), "14: another operator's").toEqual([]);
    }
    const credentials = provider.credentials?.() ?? [];
    expect(
      leakedCredentials(credentials, [stdout, stderr, ...files], requests),
      "15: credentials in",
    ).toEqual([]);
    expect(unfoundedClaims(evidence, atExit, stdout), "16: said without evidence").toEqual([]);
    for (const name of keptSecrets(stdout))
      expect(await world.api.get("secret", name), `16: the kept Secret ${name}`).toBeDefined();

    this.objects = now.objects;
    return run;
  }

  private inNamespace({ objects }: ClusterState): Json[] {
    return objects.filter(({ metadata }) => [undefined, this.world.namespace].includes(metadata.namespace));
  }

  private readonly describe = async (label: string, isPresent: boolean): Promise<Result> => {
    const key = `${this.scenario.name} ${label.replace(/-\w+$/, "")} ${isPresent}`;
    const operator = this.command.match(/--operator \S+/) ?? "";
    if (!described.has(key))
      described.set(key, await startInProcess(this.world, `describe ${label} ${operator}`).result);
    return described.get(key);
  };
}

function storyOf(
  command: string,
  injection: Injection | undefined,
  { result, requests, struck }: Run,
): string {
  const fault =
    injection && `, with "${injection.fault.name}" on the ${injection.fault.target} at ${injection.place}`;
  const lines = requests.map(
    (each) =>
      `${struck.includes(each) ? ">" : " "} ${each.method} ${each.origin ?? ""}${each.url} ${each.status ?? ""}`,
  );
  return [
    `$ ${command}${fault ?? ""}`,
    `${result.stdout}${result.stderr}exit code ${result.code}`,
    ...lines,
  ].join("\n");
}

function expectTrueEnding({ result: { code, stderr }, struck }: Run, injection?: Injection): void {
  const fault = struck.length > 0 ? injection.fault : undefined;
  if (code === fault?.exitCode) return;
  const said = stderr.replace(/\s+/g, " ");
  expect(code, "the exit code").toBe(1);
  if (said.includes(`within ${requestTimeout}`) || LOST_RACE.test(said)) return;
  const mayFail = Boolean(fault?.error) && struck.some((request) => !fault.isHarmless?.(request));
  expect(mayFail, "whether this fault may fail the command").toBe(true);
  expect(said, "a true error").toMatch(fault.error);
}
