import { Agent } from "node:https";
import { writeKubeconfig } from "../api/kubeconfig.ts";
import type { ControlPlane } from "../cluster/control-plane.ts";
import type { Daemon, Workspace } from "../cluster/processes.ts";
import { freePort, LOOPBACK, send } from "../http.ts";
import { sleep } from "../waiting.ts";
import type { Reviewer } from "../webhook/server.ts";
import { QUICK } from "./context.ts";
import type { Controller } from "./controller.ts";

/** The real controller cannot be asked whether it is idle, so it is given this long to act. */
const QUIET = 400;

/** Service Catalog itself: the controller and webhook of the binary in SVCAT_CONTROLLER. */
export class RealController implements Controller {
  pace = { ...QUICK };
  readonly crashes: string[] = [];
  private manager?: Daemon;
  private webhookUrl = "";
  private readonly kubeconfig: string;
  private readonly agent: Agent;

  constructor(
    private readonly program: string,
    private readonly workspace: Workspace,
    private readonly plane: ControlPlane,
  ) {
    this.kubeconfig = writeKubeconfig(workspace.path("service-catalog.yaml"), plane.controllerApi.access);
    this.agent = new Agent({ ca: plane.tls.cert, keepAlive: true });
  }

  readonly reviewer: Reviewer = async (path, body) => {
    try {
      return (await send(this.webhookUrl + path, { method: "POST", body, agent: this.agent })).body;
    } catch (error) {
      this.crashes.push(`The webhook crashed on ${path}: ${(error as Error).message}`);
      throw error;
    }
  };

  async start(): Promise<void> {
    const port = await freePort();
    this.webhookUrl = `https://${LOOPBACK}:${port}`;
    const flags = [
      "webhook",
      `--secure-port=${port}`,
      `--cert-dir=${this.workspace.directory}`,
      `--healthz-server-bind-port=${await freePort()}`,
      `--controller-manager-metrics-bind-port=${await freePort()}`,
    ];
    const webhook = this.workspace.run(this.program, flags, { KUBECONFIG: this.kubeconfig });
    await Promise.all([
      webhook.ready(() => send(this.webhookUrl, { agent: this.agent })),
      this.startManager(),
    ]);
  }

  async pause(): Promise<void> {
    await this.settled();
    this.signal("SIGSTOP");
  }

  resume(): void {
    this.signal("SIGCONT");
  }

  settled(): Promise<void> {
    return sleep(QUIET);
  }

  async reset(wipe: () => Promise<void>): Promise<void> {
    await wipe();
    this.resume();
    await this.settled();
    const failure = this.manager?.failure();
    if (!failure) return;
    this.crashes.push(failure);
    await this.startManager();
  }

  stop(): void {
    this.agent.destroy();
  }

  private signal(signal: NodeJS.Signals): void {
    if (this.manager && !this.manager.failure()) process.kill(this.manager.pid, signal);
  }

  private async startManager(): Promise<void> {
    const { api } = this.plane;
    const clusterId = `cluster-id-${Date.now()}`;
    this.manager = this.workspace.run(this.program, [
      "controller-manager",
      `--k8s-kubeconfig=${this.kubeconfig}`,
      `--service-catalog-kubeconfig=${this.kubeconfig}`,
      `--secure-port=${await freePort()}`,
      `--cert-dir=${this.workspace.path("service-catalog")}`,
      "--leader-elect=false",
      "--operation-polling-maximum-backoff-duration=1s",
      `--cluster-id-configmap-name=${clusterId}`,
      "--cluster-id-configmap-namespace=kube-system",
    ]);
    // It writes this once its workers are running.
    await this.manager.ready(() => api.get("configMap", clusterId, { namespace: "kube-system" }));
  }
}
