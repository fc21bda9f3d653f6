import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { numberAt } from "../../base/values.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import { coreKinds, isTerminating, type KubeObject, refOf } from "../../k8s/objects.ts";
import type { BrokerRequest } from "../../operators/interface/brokers.ts";
import { done, type Procedure, patchStep } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { Editor } from "./editor.ts";

/** Registering the same broker twice succeeds; the same name with other settings fails. */
export async function registerBroker(
  { session, cataloguing, dryRun }: Editor,
  request: BrokerRequest,
): Promise<{ object: KubeObject; created: boolean }> {
  const kind = cataloguing.brokerKind(request.scope);
  const manifest = cataloguing.brokerManifest(request);
  const ref = refOf(kind, manifest);
  let created = false;
  const procedure: Procedure = (object) => {
    if (object === undefined) {
      created = true;
      return { action: "create", does: "register the broker", kind, object: manifest };
    }
    const inspect = svcat(
      "describe",
      "broker",
      request.name,
      "--scope",
      request.scope,
      ...inNamespace(ref.namespace),
    );
    if (isTerminating(object)) {
      const advice = [{ say: "See what it waits for:", run: inspect }];
      return { action: "refuse", reason: `broker/${request.name} is scheduled for deletion`, advice };
    }
    const details = cataloguing.brokerDifferences(object, manifest);
    if (details.length === 0) return done;
    throw new Failure(`broker/${request.name} is already registered, with other settings`, {
      details,
      advice: [{ say: "Choose another name, or edit that broker. To see it:", run: inspect }],
    });
  };
  const [{ object }] = await Promise.all([
    runSteps(session, { ref }, procedure, { dryRun }),
    warnOfMissingSecret({ session, cataloguing }, request),
  ]);
  return { object: object ?? manifest, created };
}

/** Only a warning: the controller tries again once the Secret is there. */
async function warnOfMissingSecret({ session }: Editor, { auth, namespace }: BrokerRequest): Promise<void> {
  if (auth === undefined) return;
  const secret = await createCachedReader(session).find({
    kind: coreKinds.secret,
    namespace,
    name: auth.secret,
  });
  if (secret !== undefined) return;
  const keys = auth.method === "basic" ? "the keys username and password" : "the key token";
  session.reporter.warn(`there is no Secret ${auth.secret} in namespace ${namespace}`, [
    { say: `The catalog cannot be fetched until it exists, with ${keys}.` },
  ]);
}

/** Returns the broker as the request left it. */
export async function requestRelist(
  { session, cataloguing, dryRun }: Editor,
  broker: Resource,
): Promise<KubeObject> {
  const generationOf = (object: KubeObject): number | undefined => numberAt(object, "metadata.generation");
  const procedure: Procedure = (object) => {
    if (object === undefined || isTerminating(object)) {
      return { action: "refuse", reason: `${labelFor(broker)} is being deregistered` };
    }
    // Any change to the spec makes the controller fetch the catalog, so a racer's request is as good as ours.
    if (generationOf(object) !== generationOf(broker.object)) return done;
    return patchStep(broker.kind, object, "ask for the catalog again", cataloguing.relist(object));
  };
  return (await runSteps(session, pinned(broker), procedure, { dryRun })).object ?? broker.object;
}
