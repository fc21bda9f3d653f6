import type { Json } from "../../http.ts";

export const ACCOUNT = "123456789012";
export const REGION = "us-west-2";
export const NO_SUCH_QUEUE = "AWS.SimpleQueueService.NonExistentQueue";

/** An answer of SQS. `error` is its error code. */
export interface Answer {
  error?: string;
  body: Json;
}

export type Sqs = (action: string, request: Json) => Promise<Answer>;

export const nameInUrl = (url: string): string => url.slice(url.lastIndexOf("/") + 1);

/** As much of SQS as the stand-in and the tests use. */
export function memorySqs(): Sqs {
  const queues = new Map<string, { messages: number }>();
  const urlOf = (name: string): string => `https://sqs.${REGION}.example/${ACCOUNT}/${name}`;
  return async (action, { QueueName, QueueUrl = urlOf(QueueName) }) => {
    const name = nameInUrl(QueueUrl);
    if (action === "ListQueues") return { body: { QueueUrls: [...queues.keys()].map(urlOf) } };
    // Creating a queue that exists returns it.
    if (action === "CreateQueue" && !queues.has(name)) queues.set(name, { messages: 0 });
    const queue = queues.get(name);
    if (!queue) return { error: NO_SUCH_QUEUE, body: {} };
    if (action === "SendMessage") queue.messages++;
    if (action === "DeleteQueue") queues.delete(name);
    const QueueArn = `arn:aws:sqs:${REGION}:${ACCOUNT}:${name}`;
    return { body: { QueueUrl, Attributes: { QueueArn, ApproximateNumberOfMessages: `${queue.messages}` } } };
  };
}
