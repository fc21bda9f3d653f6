import { isDeepStrictEqual } from "node:util";
import { type Advice, kubectl } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { type JsonObject, objectsAt, textAt } from "../base/values.ts";
import { listOf } from "../base/words.ts";
import { isStatusError, type StatusError } from "../k8s/errors.ts";
import { isTerminating, type Kind, nameOf } from "../k8s/objects.ts";
import type { Subject } from "../operators/interface/kinds.ts";
import { visible } from "../operators/interface/reader.ts";
import type { Session } from "./session.ts";

export const webhookConfigurationKinds: Kind[] = ["Mutating", "Validating"].map((type) => ({
  group: "admissionregistration.k8s.io",
  version: "v1",
  kind: `${type}WebhookConfiguration`,
  plural: `${type.toLowerCase()}webhookconfigurations`,
  namespaced: false,
}));

interface Webhook {
  hook: JsonObject;
  /** As kubectl names it. */
  configuration: string;
}

/** Names the configuration of a webhook that stands in the way of abandoning. Any other error is returned as it is. */
export async function explainWebhook(session: Session, error: unknown, subject: Subject): Promise<unknown> {
  if (isStatusError(error, "webhook-down")) return webhookOutage(session, error);
  if (!isStatusError(error, "denied") || !isTerminating(subject.object)) return error;
  const denier = (await listWebhooks(session)).find(({ hook }) => hook.name === error.webhook);
  // One that reviews other groups too is somebody's policy, and not for us to talk away.
  const isOperatorsOwn = objectsAt(denier?.hook, "rules").every(({ apiGroups }) =>
    isDeepStrictEqual(apiGroups, [subject.kind.group]),
  );
  if (denier === undefined || !isOperatorsOwn) return error;
  return new Failure(error.message, {
    details: [`it is configured in ${denier.configuration}`],
    advice: [
      ...removalAdvice("If its objection cannot be met, as in a namespace that is being deleted", [
        denier.configuration,
      ]),
      { say: "Run this again, and then create the configuration again from what you saved." },
    ],
    cause: error,
  });
}

async function listWebhooks(session: Session): Promise<Webhook[]> {
  const reader = session.cachedReader();
  const lists = await Promise.all(webhookConfigurationKinds.map((kind) => reader.all(kind, undefined)));
  return webhookConfigurationKinds.flatMap((kind, index) =>
    (visible(lists[index]) ?? []).flatMap((configuration) =>
      objectsAt(configuration, "webhooks").map((hook) => ({
        hook,
        configuration: `${kind.kind.toLowerCase()}/${nameOf(configuration)}`,
      })),
    ),
  );
}

export async function webhookOutage(session: Session, error: StatusError): Promise<Failure> {
  const hooks = await listWebhooks(session);
  const down = hooks.find(({ hook }) => hook.name === error.webhook);
  if (down === undefined) return error;

  // The other webhooks of the same server are down too, and would refuse next.
  const siblings = hooks.filter(({ hook }) => serverOf(hook) === serverOf(down.hook));
  const configurations = [...new Set(siblings.map(({ configuration }) => configuration))];
  const namespace = textAt(down.hook, "clientConfig.service.namespace");
  const restore: Advice =
    namespace === undefined
      ? { say: `Restore the webhook at ${serverOf(down.hook)}.` }
      : {
          say: `Restore the pods behind the Service ${serverOf(down.hook)}:`,
          run: kubectl("get", "pods", "-n", namespace),
        };
  return new Failure(`the admission webhook ${error.webhook} is down, so every change is refused`, {
    details: [`it is configured in ${listOf(configurations)}`, ...error.details],
    advice: [restore, ...removalAdvice("If it cannot be restored", configurations)],
    cause: error,
  });
}

function removalAdvice(condition: string, configurations: string[]): Advice[] {
  return [
    { say: `${condition}, save its configuration:`, run: kubectl("get", ...configurations, "-o", "yaml") },
    { say: "and then remove it:", run: kubectl("delete", ...configurations) },
  ];
}

function serverOf(hook: JsonObject): string {
  const url = textAt(hook, "clientConfig.url");
  if (url !== undefined) return URL.parse(url)?.origin ?? url;
  return `${textAt(hook, "clientConfig.service.namespace")}/${textAt(hook, "clientConfig.service.name")}`;
}
