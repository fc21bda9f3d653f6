import { createServer, type Server } from "node:https";
import { type Api, ignore } from "../api/client.ts";
import { CATALOG_KINDS, FINALIZER, GROUP } from "../api/kinds.ts";
import type { Tls } from "../cluster/control-plane.ts";
import { close, freePort, type Json, LOOPBACK, listen, readJson, sendJson } from "../http.ts";
import { eventually } from "../waiting.ts";

export type Reviewer = (path: string, review: Json) => Promise<Json>;

export const WEBHOOK_NAME = "service-catalog-webhook";

/** Reviewed too, unlike the status of an instance. */
const STATUSES = ["servicebindings/status", "servicebrokers/status", "clusterservicebrokers/status"];

/** The address at which the API server asks for Service Catalog's admission reviews. */
export class Webhook {
  private port = 0;
  private readonly server: Server;
  private readonly pathsAsked = new Set<string>();

  constructor(
    private readonly api: Api,
    private readonly tls: Tls,
    reviewer: Reviewer,
  ) {
    this.server = createServer({ ...tls, keepAliveTimeout: 0 }, (request, response) => {
      const [path = ""] = (request.url ?? "").split("?");
      this.pathsAsked.add(path);
      readJson(request)
        .then((review) => reviewer(path, review))
        .then(
          (answer) => sendJson(response, 200, answer),
          () => response.destroy(),
        );
    });
  }

  async start(): Promise<void> {
    this.port ||= await freePort();
    if (!this.server.listening) await listen(this.server, this.port);
  }

  /** Until the next `start`, every write to a Service Catalog object fails. */
  stop(): Promise<void> {
    return close(this.server);
  }

  /** Creates the configurations that are missing, and waits until the API server obeys them. */
  async register(): Promise<void> {
    for (const step of ["mutating", "validating"]) {
      const resources = [
        ...CATALOG_KINDS.map(({ plural }) => plural),
        ...(step === "validating" ? STATUSES : []),
      ];
      const webhooks = resources.map((resource) => this.describe(step, resource));
      await this.api
        .create(`${step}WebhookConfiguration`, { metadata: { name: WEBHOOK_NAME }, webhooks })
        .catch(ignore(409));
    }
    const probe = {
      apiVersion: `${GROUP}/v1beta1`,
      kind: "ClusterServiceBroker",
      metadata: { name: "probe" },
      spec: { url: "http://broker.invalid" },
    };
    this.pathsAsked.clear();
    await eventually("the webhook to be called", async () => {
      const path = `${this.api.path(probe.kind)}?dryRun=All`;
      const result = await this.api.request("POST", path, probe).catch(ignore(403, 500));
      return result?.metadata.finalizers?.includes(FINALIZER) && this.pathsAsked.size > 1;
    });
  }

  private describe(step: string, resource: string): Json {
    return {
      name: `${step}.${resource.split("/").reverse().join(".")}.${GROUP}`,
      clientConfig: {
        url: `https://${LOOPBACK}:${this.port}/${step}-${resource}`,
        caBundle: Buffer.from(this.tls.cert).toString("base64"),
      },
      rules: [
        {
          apiGroups: [GROUP],
          apiVersions: ["v1beta1"],
          resources: [resource],
          operations: ["CREATE", "UPDATE"],
        },
      ],
      failurePolicy: "Fail",
      sideEffects: "None",
      admissionReviewVersions: ["v1beta1"],
    };
  }
}
