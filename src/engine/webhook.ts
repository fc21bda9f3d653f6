import { type Advice, kubectl } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { type JsonObject, objectsAt, textAt } from "../base/values.ts";
import { listOf } from "../base/words.ts";
import { isStatusError, type StatusError } from "../k8s/errors.ts";
import { type Kind, nameOf } from "../k8s/objects.ts";
import { visible } from "../operators/interface/reader.ts";
import type { Session } from "./session.ts";

export const webhookConfigurationKinds: Kind[] = ["Mutating", "Validating"].map((type) => ({
  group: "admissionregistration.k8s.io",
  version: "v1",
  kind: `${type}WebhookConfiguration`,
  plural: `${type.toLowerCase()}webhookconfigurations`,
  namespaced: false,
}));

/** Gives an error from an unreachable webhook the name of its configuration. Any other is returned as it is. */
export async function explainWebhook(session: Session, error: unknown): Promise<unknown> {
  return isStatusError(error, "webhook-down") ? webhookOutage(session, error) : error;
}

export async function webhookOutage(session: Session, error: StatusError): Promise<Failure> {
  const reader = session.cachedReader();
  const lists = await Promise.all(webhookConfigurationKinds.map((kind) => reader.all(kind, undefined)));
  const hooks = webhookConfigurationKinds.flatMap((kind, index) =>
    (visible(lists[index]) ?? []).flatMap((configuration) =>
      objectsAt(configuration, "webhooks").map((hook) => ({
        hook,
        configuration: `${kind.kind.toLowerCase()}/${nameOf(configuration)}`,
      })),
    ),
  );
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
    advice: [
      restore,
      {
        say: "If it cannot be restored, save its configuration:",
        run: kubectl("get", ...configurations, "-o", "yaml"),
      },
      { say: "and then remove it:", run: kubectl("delete", ...configurations) },
    ],
    cause: error,
  });
}

function serverOf(hook: JsonObject): string {
  const url = textAt(hook, "clientConfig.url");
  if (url !== undefined) return URL.canParse(url) ? new URL(url).origin : url;
  return `${textAt(hook, "clientConfig.service.namespace")}/${textAt(hook, "clientConfig.service.name")}`;
}
