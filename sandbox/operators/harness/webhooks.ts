import { randomUUID } from "node:crypto";
import { createServer, type Server } from "node:https";
import { type Api, ignore } from "../../api/client.ts";
import type { Tls } from "../../cluster/control-plane.ts";
import { close, type Json, LOOPBACK, listen, readJson, sendJson } from "../../http.ts";
import { eventually } from "../../waiting.ts";
import type { Reviewer } from "../../webhook/server.ts";
import type { CustomWebhook, WebhookRule } from "./definition.ts";

const CONFIGURATIONS = { mutate: "mutatingWebhookConfiguration", validate: "validatingWebhookConfiguration" };

/** An operator's webhook configurations, and the address in them, which outlasts the operator's restarts. */
export class OperatorWebhooks {
  /** Without one, every review fails, as it does while the operator is down. */
  reviewer?: Reviewer;
  private port = 0;
  private readonly server: Server;
  private readonly probeLabels = { "sandbox-probe": randomUUID() };
  private readonly probesSeen = new Set<string>();

  constructor(
    private readonly api: Api,
    private readonly tls: Tls,
    /** Of both configurations. */
    readonly name: string,
    private readonly rules: (WebhookRule | CustomWebhook)[],
  ) {
    this.server = createServer({ ...tls, keepAliveTimeout: 0 }, (request, response) => {
      const [path = ""] = (request.url ?? "").split("?");
      readJson(request)
        .then((review) => this.review(path, review))
        .then(
          (answer) => sendJson(response, 200, answer),
          () => response.destroy(),
        );
    });
  }

  /** Waits until the API server obeys them, which a dry run of a labelled ConfigMap shows. */
  async register(): Promise<void> {
    if (this.rules.length === 0) return;
    this.port = await listen(this.server);
    for (const [step, kind] of Object.entries(CONFIGURATIONS)) {
      const own = this.rules
        .filter((rule) => rule.step === step)
        .map((rule) => ("kind" in rule ? this.describe(rule) : this.describeCustom(rule)));
      await this.api.create(kind, {
        metadata: { name: this.name },
        webhooks: [...own, this.describeProbe(step)],
      });
    }
    const path = `${this.api.path("configMap", "", { namespace: "default" })}?dryRun=All`;
    await eventually(`${this.name} to be called`, async () => {
      await this.api.request("POST", path, { metadata: { name: "probe", labels: this.probeLabels } });
      return this.probesSeen.size === 2;
    });
  }

  async remove(): Promise<void> {
    if (!this.server.listening) return;
    for (const kind of Object.values(CONFIGURATIONS))
      await this.api.delete(kind, this.name).catch(ignore(404));
    await close(this.server);
  }

  private async review(path: string, review: Json): Promise<Json> {
    if (path.startsWith("/probe")) {
      this.probesSeen.add(path);
      const { apiVersion, kind, request } = review;
      return { apiVersion, kind, response: { uid: request.uid, allowed: true } };
    }
    if (!this.reviewer) throw new Error("the operator is down");
    return this.reviewer(path, review);
  }

  /** The path and the name are those that kubebuilder generates. */
  private describe({ step, kind, operations = ["CREATE", "UPDATE"] }: WebhookRule): Json {
    const [group = "", version] = kind.apiVersion.split("/");
    const noun = kind.kind.toLowerCase();
    const rule = { apiGroups: [group], apiVersions: [version], resources: [kind.plural], operations };
    return this.webhook(
      `${step[0]}${noun}.kb.io`,
      `/${step}-${group.replaceAll(".", "-")}-${version}-${noun}`,
      rule,
    );
  }

  private describeCustom({ name, path, rule, objectSelector }: CustomWebhook): Json {
    return { ...this.webhook(name, path, rule), objectSelector };
  }

  private describeProbe(step: string): Json {
    const rule = { apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] };
    const objectSelector = { matchLabels: this.probeLabels };
    return { ...this.webhook("probe.sandbox.invalid", `/probe-${step}`, rule), objectSelector };
  }

  private webhook(name: string, path: string, rule: Json): Json {
    return {
      name,
      clientConfig: { url: `https://${LOOPBACK}:${this.port}${path}`, caBundle: btoa(this.tls.cert) },
      rules: [rule],
      failurePolicy: "Fail",
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
  }
}
