import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { Agent } from "node:https";
import { join, resolve } from "node:path";
import { writeKubeconfig } from "../../api/kubeconfig.ts";
import type { Daemon } from "../../cluster/processes.ts";
import { freePort, LOOPBACK, send } from "../../http.ts";
import { requireOwnNetwork } from "../../own-network.ts";
import type { Relay } from "../../relay.ts";
import type { Sandbox } from "../../sandbox.ts";
import { sleep } from "../../waiting.ts";
import type { Reviewer } from "../../webhook/server.ts";
import { type OperatorDefinition, type OperatorProcess, variableOf } from "./definition.ts";

export type Host = Pick<Sandbox, "api" | "tls" | "workspace">;

/** The real program cannot be asked whether it is idle, so it is given this long to act. */
const QUIET = 400;

/** One run of an operator's own binary. */
export class RealOperator implements OperatorProcess {
  private daemon?: Daemon;
  private exit?: string;
  private isStopped = false;
  private webhookUrl = "";
  private readonly agent: Agent;

  constructor(
    private readonly binary: string,
    private readonly definition: OperatorDefinition,
    private readonly host: Host,
    private readonly link: Relay,
  ) {
    this.agent = new Agent({ ca: host.tls.cert, keepAlive: true });
  }

  readonly reviewer: Reviewer = async (path, body) =>
    (await send(this.webhookUrl + path, { method: "POST", body, agent: this.agent })).body;

  get log(): string {
    return this.daemon?.log() ?? "";
  }

  /** controller-runtime survives some panics, and logs them. */
  get crashes(): string[] {
    const exit = this.isStopped ? this.exit : this.daemon?.failure();
    return exit ? [exit] : (this.log.match(/^.*Observed a panic.{0,500}/gm)?.slice(0, 1) ?? []);
  }

  async start(): Promise<void> {
    const { definition, host } = this;
    requireOwnNetwork(variableOf(definition.name));
    const directory = mkdtempSync(host.workspace.path(`${definition.name}-`));
    const certDirectory = join(directory, "k8s-webhook-server", "serving-certs");
    mkdirSync(certDirectory, { recursive: true });
    writeFileSync(join(certDirectory, "tls.crt"), host.tls.cert);
    writeFileSync(join(certDirectory, "tls.key"), host.tls.key);
    const access = { ...host.api.access, server: this.link.url };
    const KUBECONFIG = writeKubeconfig(join(directory, "kubeconfig"), access);

    const webhookPort = definition.fixedWebhookPort ?? (await freePort());
    const probeAddress = `${LOOPBACK}:${await freePort()}`;
    const { args, env } = definition.command({ webhookPort, probeAddress, certDirectory });
    this.webhookUrl = `https://${LOOPBACK}:${webhookPort}`;
    this.daemon = host.workspace.run(resolve(this.binary), args, { KUBECONFIG, TMPDIR: directory, ...env });
    await this.daemon.ready(async () => {
      if (definition.webhooks.length > 0) await send(this.webhookUrl, { agent: this.agent });
      return this.log.includes("Starting workers");
    });
  }

  /** A signal would stop its webhooks too, so it is cut off from the API server instead. */
  async pause(): Promise<void> {
    await sleep(QUIET);
    this.link.hold();
  }

  resume(): void {
    this.link.release();
  }

  async stop(): Promise<void> {
    this.exit = this.daemon?.failure();
    this.isStopped = true;
    await this.daemon?.stop();
    this.agent.destroy();
  }
}
