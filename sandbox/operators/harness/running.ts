import { Api } from "../../api/client.ts";
import { Relay } from "../../relay.ts";
import { binaryOf, type OperatorDefinition, type OperatorProcess } from "./definition.ts";
import { type Host, RealOperator } from "./real.ts";
import { OperatorWebhooks } from "./webhooks.ts";

/** An installed operator: the real program if its variable names one, and its stand-in otherwise. */
export class RunningOperator<Platform = unknown> {
  readonly isReal: boolean;
  readonly webhooks: OperatorWebhooks;
  private process?: OperatorProcess;
  private readonly earlierCrashes: string[] = [];

  private constructor(
    private readonly host: Host,
    private readonly definition: OperatorDefinition,
    /** What it manages, and what tests judge by. */
    readonly platform: Platform,
    /** Its way to the API server. With a `roundTrip`, every pass takes time and its cache is behind. */
    readonly link: Relay,
  ) {
    const { name, webhooks } = definition;
    this.isReal = Boolean(binaryOf(name));
    this.webhooks = new OperatorWebhooks(host.api, host.tls, `${name}-operator-webhook`, webhooks);
  }

  static async install<Platform>(
    host: Host,
    definition: OperatorDefinition,
    platform: Platform,
  ): Promise<RunningOperator<Platform>> {
    const operator = new RunningOperator(
      host,
      definition,
      platform,
      await Relay.start(host.api.access.server),
    );
    await Promise.all([operator.webhooks.register(), operator.start()]).catch(async (error) => {
      await operator.uninstall();
      throw error;
    });
    return operator;
  }

  /** Of every run so far. */
  get crashes(): string[] {
    return [...this.earlierCrashes, ...(this.process?.crashes ?? [])];
  }

  /** What the real program has written since it last started. */
  get log(): string {
    return this.process instanceof RealOperator ? this.process.log : "";
  }

  async start(): Promise<void> {
    const { host, definition, link } = this;
    const binary = binaryOf(definition.name);
    this.process = binary
      ? new RealOperator(binary, definition, host, link)
      : definition.standIn(new Api({ ...host.api.access, server: link.url }));
    await this.process.start();
    this.webhooks.reviewer = this.process.reviewer;
  }

  /** Its webhooks go down with it, so every write that they review fails until the next `start`. */
  async stop(): Promise<void> {
    const { process } = this;
    this.process = undefined;
    this.webhooks.reviewer = undefined;
    await process?.stop();
    this.link.cut();
    this.earlierCrashes.push(...(process?.crashes ?? []));
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** It sees no change until `resume`, and its webhooks still answer. */
  async pause(): Promise<void> {
    await this.process?.pause();
  }

  resume(): void {
    this.process?.resume();
  }

  /** Waits for the passes that are under way. */
  async settled(): Promise<void> {
    await this.pause();
    this.resume();
  }

  /** Stops it, and hands over its crashes, for a test that expects one. */
  async takeCrashes(): Promise<string[]> {
    await this.stop();
    return this.earlierCrashes.splice(0);
  }

  async uninstall(): Promise<void> {
    await this.stop();
    this.link.stop();
    await this.webhooks.remove();
  }
}
