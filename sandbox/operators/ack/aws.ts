import { createServer } from "node:http";
import { close, type Json, LOOPBACK, listen, readJson } from "../../http.ts";
import { ACCOUNT, type Answer, nameInUrl, type Sqs } from "./memory.ts";

const IDENTITY = `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>${ACCOUNT}</Account><Arn>arn:aws:iam::${ACCOUNT}:user/ack</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`;

/** What the controller takes for AWS: SQS behind a gate that counts calls, and can fail or hold them. */
export class Aws {
  url = "";
  /** The name of the queue in each such call, even one that failed. */
  readonly calls: Record<"create" | "delete", string[]> = { create: [], delete: [] };
  /** The error code with which to answer an action, such as `DeleteQueue`. */
  readonly faults: Record<string, string | undefined> = {};
  private readonly holds = new Map<string, { reached(): void; released: Promise<void> }>();
  private readonly server = createServer(async (request, response) => {
    const action = request.headers["x-amz-target"]?.toString().split(".")[1];
    const input = await readJson(request);
    if (action === undefined) return void response.end(IDENTITY);
    const { error, body } = await this.call(action, input);
    const headers = error && { "x-amzn-query-error": `${error};Sender` };
    response.writeHead(error ? 400 : 200, { "content-type": "application/x-amz-json-1.0", ...headers });
    response.end(JSON.stringify(body));
  });

  /** Tests act on `sqs` directly. */
  constructor(readonly sqs: Sqs) {}

  async start(): Promise<this> {
    this.url = `http://${LOOPBACK}:${await listen(this.server)}`;
    return this;
  }

  async stop(): Promise<void> {
    await close(this.server);
    for (const name of await this.queues()) await this.remove(name);
  }

  async call(action: string, request: Json): Promise<Answer> {
    const hold = this.holds.get(action);
    hold?.reached();
    await hold?.released;
    if (action === "CreateQueue") this.calls.create.push(request.QueueName);
    if (action === "DeleteQueue") this.calls.delete.push(nameInUrl(request.QueueUrl));
    const error = this.faults[action];
    return error
      ? { error, body: { __type: error, message: "the test says no" } }
      : this.sqs(action, request);
  }

  /** Keeps such calls waiting. `reached` resolves when the first has come. */
  hold(action: string): { reached: Promise<void>; release(): void } {
    let open = (): void => {};
    const released = new Promise<void>((resolve) => {
      open = resolve;
    });
    const reached = new Promise<void>((resolve) => this.holds.set(action, { reached: resolve, released }));
    return { reached, release: () => void (this.holds.delete(action) && open()) };
  }

  async queues(): Promise<string[]> {
    return ((await this.sqs("ListQueues", {})).body.QueueUrls ?? []).map(nameInUrl).sort();
  }

  async send(name: string): Promise<void> {
    await this.onQueue(name, "SendMessage", { MessageBody: "data" });
  }

  /** Undefined when there is no such queue. */
  async messagesIn(name: string): Promise<number | undefined> {
    const answer = await this.onQueue(name, "GetQueueAttributes", { AttributeNames: ["All"] });
    return answer && Number(answer.body.Attributes.ApproximateNumberOfMessages);
  }

  async remove(name: string): Promise<void> {
    await this.onQueue(name, "DeleteQueue");
  }

  private async onQueue(QueueName: string, action: string, request: Json = {}): Promise<Answer | undefined> {
    const { error, body } = await this.sqs("GetQueueUrl", { QueueName });
    return error ? undefined : this.sqs(action, { QueueUrl: body.QueueUrl, ...request });
  }
}
