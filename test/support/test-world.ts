import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Access, Api, Where } from "../../sandbox/api/client.ts";
import { type KindName, kindOf } from "../../sandbox/api/kinds.ts";
import { writeKubeconfig } from "../../sandbox/api/kubeconfig.ts";
import { grant, type Rule } from "../../sandbox/api/rbac.ts";
import type { BrokerOptions } from "../../sandbox/broker/broker.ts";
import type { Controller } from "../../sandbox/controller/controller.ts";
import { CLUSTER, NAMESPACED } from "../../sandbox/controller/scope.ts";
import type { Json } from "../../sandbox/http.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { eventually } from "../../sandbox/waiting.ts";
import type { Webhook } from "../../sandbox/webhook/server.ts";
import type { Clock } from "../../src/base/clock.ts";
import { TestBroker } from "./broker.ts";
import {
  type Args,
  type Result,
  ROOT,
  type Running,
  type RunOptions,
  startProgram,
  startSvcat,
  svcatInTerminal,
  type Terminal,
} from "./cli.ts";
import { conditionOf, isReady } from "./conditions.ts";
import { startInProcess } from "./in-process.ts";
import { type RecordingProxy, startProxy } from "./proxy.ts";

export interface Given {
  namespace?: string;
  labels?: Json;
  annotations?: Json;
  /** Added to the spec. */
  spec?: Json;
  /** False returns the object as it was created, and leaves its calls for the test to check. */
  wait?: boolean;
}

type Scoped = { scope?: "cluster" | "namespace" };

const unique = (prefix: string): string => `${prefix}-${randomBytes(4).toString("hex")}`;

/** One test's view of the sandbox: an empty cluster, a namespace and a home directory of its own. */
export class World {
  readonly namespace = unique("test");
  /** The home directory of every program run here. */
  readonly directory: string;
  readonly stateHome: string;
  readonly kubeconfig: string;
  readonly api: Api;
  readonly controller: Controller;
  readonly webhook: Webhook;
  private readonly brokers: TestBroker[] = [];
  private readonly cleanUps: (() => unknown)[] = [];

  private constructor(readonly sandbox: Sandbox) {
    this.api = sandbox.api.in(this.namespace);
    this.controller = sandbox.controller;
    this.webhook = sandbox.webhook;
    this.directory = sandbox.workspace.path(this.namespace);
    this.stateHome = join(this.directory, "state");
    mkdirSync(this.directory);
    this.kubeconfig = this.kubeconfigFor({});
  }

  static async open(sandbox: Sandbox): Promise<World> {
    const world = new World(sandbox);
    await world.newNamespace(world.namespace);
    return world;
  }

  /** Fails on a broker call that was not checked or on a crash, and wipes the cluster either way. */
  async close(): Promise<void> {
    const steps = [
      ...this.brokers.map((broker) => () => broker.expectCalls()),
      ...this.cleanUps.reverse(),
      () => this.sandbox.wipe(),
      ...this.brokers.map((broker) => () => broker.vanish()),
      () => rm(this.directory, { recursive: true, force: true }),
    ];
    const failures: unknown[] = [];
    for (const step of steps) await (async () => step())().catch((error) => failures.push(error));
    const crashes = this.controller.crashes.splice(0);
    if (crashes.length > 0) throw new Error(crashes.join("\n"));
    if (failures.length > 0) throw failures[0];
  }

  /** Runs when the test ends, last first, before the cluster is wiped. */
  onCleanUp(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  /** Runs in this process, unless it needs an environment or a directory of its own. */
  svcat(args: Args, options?: RunOptions): Promise<Result> {
    const needsProcess = options?.env || options?.cwd || process.env.SVCAT_TEST_PROCESSES;
    return (needsProcess ? this.start(args, options) : this.startInProcess(args, options)).result;
  }

  startInProcess(args: Args, options?: RunOptions & { clock?: Clock }): Pick<Running, "result" | "kill"> {
    process.chdir(this.directory);
    this.onCleanUp(() => process.chdir(ROOT));
    return this.supervise(startInProcess(args, this.runOptions(options)));
  }

  start(args: Args, options?: RunOptions): Running {
    return this.supervise(startSvcat(args, this.runOptions(options)));
  }

  terminal(args: Args, options?: RunOptions & { columns?: number }): Terminal {
    return this.supervise(svcatInTerminal(args, this.runOptions(options)));
  }

  kubectl(args: Args, options?: RunOptions): Promise<Result> {
    return this.run(this.sandbox.programs.kubectl, args, options);
  }

  /** Runs any program against this cluster. */
  run(program: string, args: Args, options?: RunOptions): Promise<Result> {
    return this.supervise(startProgram(program, args, this.runOptions(options))).result;
  }

  /** Writes a file in the test's directory, and returns its path. */
  file(name: string, content: string | Buffer): string {
    const path = join(this.directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  async newNamespace(name = unique("other")): Promise<string> {
    await this.api.create("namespace", { metadata: { name } });
    return name;
  }

  /** The kubeconfig of a new user with only these rights. */
  async userWith(rules: Rule[]): Promise<string> {
    const accounts = this.api.in("default");
    const name = unique("user");
    await accounts.create("serviceAccount", { metadata: { name } });
    await grant(this.api, `system:serviceaccount:default:${name}`, rules);
    const { status } = await accounts.request("POST", `${accounts.path("serviceAccount", name)}/token`, {
      spec: {},
    });
    return this.kubeconfigFor({ token: status.token });
  }

  kubeconfigFor(access: Partial<Access>, namespace = this.namespace): string {
    return writeKubeconfig(
      join(this.directory, unique("kubeconfig")),
      { ...this.api.access, ...access },
      namespace,
    );
  }

  /** Stands between the API server and whatever uses the returned kubeconfig. */
  async proxy(): Promise<RecordingProxy & { kubeconfig: string }> {
    const proxy = await startProxy(this.api.access.server, this.sandbox.tls);
    this.onCleanUp(proxy.stop);
    return { ...proxy, kubeconfig: this.kubeconfigFor({ server: proxy.url }) };
  }

  async until(
    kind: KindName,
    name: string,
    isWanted: (object: Json) => unknown,
    where?: Where,
  ): Promise<Json> {
    let last: Json | undefined;
    const wanted = (): string =>
      `${kindOf(kind).kind} ${name} to pass ${isWanted}. Status: ${JSON.stringify(last?.status)}`;
    return eventually(wanted, async () => {
      last = await this.api.get(kind, name, where);
      return last && isWanted(last) ? last : undefined;
    });
  }

  async untilGone(kind: KindName, name: string, where?: Where): Promise<void> {
    await eventually(
      `${kindOf(kind).kind} ${name} to go`,
      async () => !(await this.api.get(kind, name, where)),
    );
  }

  /** Kubernetes deletes a namespace's contents one by one. This waits until it has been through them all. */
  async untilSwept(namespace = this.namespace): Promise<void> {
    await this.until("namespace", namespace, (object) => conditionOf(object, "NamespaceFinalizersRemaining"));
  }

  async startBroker(options?: BrokerOptions): Promise<TestBroker> {
    const broker = new TestBroker(this.controller, options);
    this.brokers.push(broker);
    await broker.return();
    return broker;
  }

  /** With `auth`, the broker's credentials go in the Secret `<name>-auth`. */
  async registerBroker(
    options: BrokerOptions & Given & Scoped & { name?: string } = {},
  ): Promise<TestBroker> {
    const { name = "acme", scope, auth, namespace = this.namespace } = options;
    const broker = await this.startBroker(options);
    const spec: Json = { url: broker.url };
    if (auth) {
      const secret = { name: `${name}-auth`, namespace };
      await this.api.create("secret", { metadata: secret, stringData: auth });
      spec.authInfo = { ["token" in auth ? "bearer" : "basic"]: { secretRef: secret } };
    }
    await this.given((scope === "namespace" ? NAMESPACED : CLUSTER).brokerKind, name, spec, options);
    return broker;
  }

  /** Has the controller fetch a broker's catalog again, and waits until it has. */
  async relist(name = "acme", { scope, namespace }: Scoped & Where = {}): Promise<void> {
    const kind = (scope === "namespace" ? NAMESPACED : CLUSTER).brokerKind;
    const relistRequests = (await this.api.get(kind, name, { namespace }))?.spec.relistRequests + 1;
    await this.api.patch(kind, name, { spec: { relistRequests } }, { namespace });
    await this.until(kind, name, isReady, { namespace });
    await this.controller.settled();
  }

  givenInstance(
    name: string,
    options: Given & Scoped & { class?: string; plan?: string; parameters?: Json; externalID?: string } = {},
  ): Promise<Json> {
    const { class: className = "acme-mysql", plan = "basic", parameters, externalID } = options;
    const scope = options.scope === "namespace" ? NAMESPACED : CLUSTER;
    const names = { [`${scope.class}ExternalName`]: className, [`${scope.plan}ExternalName`]: plan };
    return this.given("instance", name, { ...names, parameters, externalID }, options);
  }

  givenBinding(name: string, instance: string, options: Given & { secretName?: string } = {}): Promise<Json> {
    return this.given(
      "binding",
      name,
      { instanceRef: { name: instance }, secretName: options.secretName },
      options,
    );
  }

  private async given(kind: string, name: string, spec: Json, options: Given): Promise<Json> {
    const { namespace, labels, annotations, wait = true } = options;
    const object = { metadata: { name, labels, annotations }, spec: { ...spec, ...options.spec } };
    const created = await this.api.create(kind, object, { namespace });
    if (!wait) return created;
    const ready = await this.until(kind, name, isReady, { namespace });
    for (const broker of this.brokers) {
      broker.tickOff(({ instanceId, bindingId = instanceId }) => bindingId === ready.spec.externalID);
    }
    return ready;
  }

  private runOptions<Options extends RunOptions>(options?: Options): RunOptions {
    const env = { HOME: this.directory, XDG_STATE_HOME: this.stateHome, ...options?.env };
    return { cwd: this.directory, ...options, kubeconfig: options?.kubeconfig ?? this.kubeconfig, env };
  }

  private supervise<Process extends Pick<Running, "kill">>(running: Process): Process {
    this.onCleanUp(() => running.kill("SIGKILL"));
    return running;
  }
}
