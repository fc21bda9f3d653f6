import type { Api } from "../../api/client.ts";
import type { Json } from "../../http.ts";
import { type Again, finalizersOf, isDeleted, OperatorStandIn, timestamp } from "../stand-in.ts";
import type { Aws } from "./aws.ts";
import { ACK_FINALIZER, SQS_QUEUE } from "./kinds.ts";
import { ACCOUNT, NO_SUCH_QUEUE, REGION } from "./memory.ts";

const PREFIX = "services.k8s.aws/";
const TERMINAL = "ACK.Terminal";

const annotation = (object: Json, key: string): string | undefined =>
  object.metadata.annotations?.[PREFIX + key];
const isManaged = (object: Json): boolean => finalizersOf(object).includes(ACK_FINALIZER);

function errorCondition(action: string, code: string): Json {
  const type = /^Invalid(Attribute|Parameter)/.test(code) ? TERMINAL : "ACK.Recoverable";
  return { type, status: "True", message: `operation error SQS: ${action}, api error ${code}` };
}

/** ACK's SQS controller, run without CARM: it never reads a namespace's annotations. */
export class AckStandIn extends OperatorStandIn {
  constructor(
    api: Api,
    private readonly aws: Aws,
  ) {
    super(api, [SQS_QUEUE]);
  }

  protected override noticesChange(before: Json, after: Json): boolean {
    return before.metadata.generation !== after.metadata.generation;
  }

  /** It reads past its cache, and its patches are not conditional. */
  protected async pass({ metadata: { name, namespace } }: Json): Promise<Again> {
    const object = await this.api.get(SQS_QUEUE, name, { namespace });
    if (!object) return false;
    return isDeleted(object) ? this.delete(object) : this.sync(object);
  }

  private async delete(object: Json): Promise<Again> {
    if (!isManaged(object)) return false;
    const deletes =
      (annotation(object, "deletion-policy") ?? "delete") === "delete" &&
      annotation(object, "read-only") !== "true";
    const QueueUrl = object.status?.queueURL;
    const read = deletes ? await this.read(QueueUrl) : { error: NO_SUCH_QUEUE };
    // A failure to read is not reported.
    if (read.error && read.error !== NO_SUCH_QUEUE) return true;
    const { error } = read.error ? { error: undefined } : await this.aws.call("DeleteQueue", { QueueUrl });
    if (!error) return void (await this.manage(object, false));
    const failure = errorCondition("DeleteQueue", error);
    const others = object.status.conditions.filter(({ type }: Json) => !/Terminal|Recoverable/.test(type));
    await this.patchStatus(object, { conditions: [...others, failure] });
    return failure.type !== TERMINAL;
  }

  private async sync(object: Json): Promise<Again> {
    const isAdopted = annotation(object, "adopted") === "true";
    const adopts = annotation(object, "adoption-policy") === "adopt" && !isAdopted && !isManaged(object);
    const isReadOnly = annotation(object, "read-only") === "true";
    let queueURL = adopts
      ? JSON.parse(annotation(object, "adoption-fields") ?? "{}").queueURL
      : object.status?.queueURL;
    let read = await this.read(queueURL);
    if (read.error === NO_SUCH_QUEUE) {
      // Nor is it reported when there is nothing to adopt.
      if (adopts || isAdopted || isReadOnly) return true;
      await this.manage(object, true);
      const { error, body } = await this.aws.call("CreateQueue", { QueueName: object.spec.queueName });
      if (error) {
        const failure = errorCondition("CreateQueue", error);
        await this.manage(object, failure.type === TERMINAL);
        return this.report(object, failure);
      }
      queueURL = body.QueueUrl;
      read = await this.read(queueURL);
    }
    if (read.error) return this.report(object, errorCondition("GetQueueAttributes", read.error), queueURL);
    if (adopts) await this.manage(object, true, { [`${PREFIX}adopted`]: "true" });
    const unmanaged = { type: TERMINAL, status: "True", message: "Resource already exists" };
    return this.report(object, isManaged(object) || isReadOnly ? undefined : unmanaged, queueURL, read.arn);
  }

  private async read(QueueUrl: string | undefined): Promise<{ error?: string; arn?: string }> {
    if (!QueueUrl) return { error: NO_SUCH_QUEUE };
    const { error, body } = await this.aws.call("GetQueueAttributes", { QueueUrl, AttributeNames: ["All"] });
    return { error, arn: body.Attributes?.QueueArn };
  }

  private async manage(object: Json, isWanted: boolean, annotations?: Json): Promise<void> {
    if (isManaged(object) === isWanted) return;
    const others = finalizersOf(object).filter((name) => name !== ACK_FINALIZER);
    const { name, namespace } = object.metadata;
    object.metadata.finalizers = isWanted ? [...others, ACK_FINALIZER] : others;
    const metadata = { finalizers: object.metadata.finalizers, annotations };
    await this.api.patch(SQS_QUEUE, name, { metadata }, { namespace });
  }

  private async report(
    object: Json,
    failure: Json | undefined,
    queueURL?: string,
    arn?: string,
  ): Promise<Again> {
    const lastTransitionTime = timestamp();
    const status = failure ? "False" : "True";
    const message = failure ? "Resource not synced" : "Resource synced successfully";
    const conditions = [
      ...(failure ? [failure] : []),
      { type: "ACK.ResourceSynced", status, message, lastTransitionTime },
      { type: "Ready", status, message: failure?.message ?? message, lastTransitionTime },
    ];
    const ackResourceMetadata = { arn, ownerAccountID: ACCOUNT, region: REGION };
    await this.patchStatus(object, { ackResourceMetadata, conditions, queueURL });
    return failure !== undefined && failure.type !== TERMINAL;
  }

  private async patchStatus({ metadata: { name, namespace } }: Json, status: Json): Promise<void> {
    await this.api.patchStatus(SQS_QUEUE, name, { status }, { namespace });
  }
}
