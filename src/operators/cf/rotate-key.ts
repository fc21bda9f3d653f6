// The operator finds its key by the owner label alone. So a second key is made, and the label is moved to it.

import { isDeepStrictEqual } from "node:util";
import { second } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { urlSegment } from "../../base/url.ts";
import { type Json, type JsonObject, objectAt, textAt, tryParseJson } from "../../base/values.ts";
import {
  annotationOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  labelOf,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import { type ReadSession, visible } from "../interface/reader.ts";
import type { RotationPlan, RotationRequest } from "../interface/rotation.ts";
import { done, type Procedure, patchAnnotations, type RefuseStep, type Step } from "../interface/steps.ts";
import { parameterChecksum } from "../shared/parameters/checksum.ts";
import { readSupplied, secretKeysOf } from "../shared/parameters/from-secrets.ts";
import { bindingGone, rightsTo, sameCredentials, suffixOf } from "../shared/rotating.ts";
import { secretValue } from "../shared/secret-value.ts";
import { apiOf, type CloudFoundryApi } from "./api/client.ts";
import { lastOperationOf, visibleParent } from "./api/services.ts";
import { generationKey, hashKey, keyNameKey, ownerLabel } from "./keys.ts";
import { bindingKind, cloudFoundryName, collectionOf } from "./kinds.ts";
import { facts, reportedGuid, status } from "./status.ts";

const { kind } = bindingKind;
const pause = second / 2;

interface Keys {
  api: CloudFoundryApi;
  /** Of the new key. */
  name: string;
  instanceGuid: string;
  findNew(): Promise<JsonObject | undefined>;
}

const guidOf = (key: JsonObject): string => textAt(key, "guid") ?? "";

export async function prepareRotation(request: RotationRequest, session: ReadSession): Promise<RotationPlan> {
  const { binding, state } = request;
  const reader = session.cachedReader();
  const instance = await visibleParent(binding, reader);
  const space = instance && (await visibleParent(instance, reader));
  const api = space && visible(await apiOf(space, reader));
  const instanceGuid = instance && reportedGuid(instance);
  if (!api || instanceGuid === undefined) {
    throw new Failure("a second key is made with the space's credentials, which you may not read", {
      advice: [
        {
          say: "Ask someone who may. Or bind under a new name, point the workloads at that Secret, and unbind.",
        },
      ],
    });
  }
  const stem = cloudFoundryName(binding.object).replace(/-r[0-9a-f]{8}$/, "");
  const name = `${stem.slice(0, 240)}-r${suffixOf(state)}`;
  const query = `${collectionOf(kind)}?service_instance_guids=${urlSegment(instanceGuid)}`;
  const findNew = async (): Promise<JsonObject | undefined> =>
    (await api.list(query)).find((key) => key.name === name);
  const keys = { api, name, instanceGuid, findNew };
  return {
    issue: issuing(request, keys, await parametersOf(binding.object, session)),
    install: installing(request, keys, session),
    rights: rightsTo(["get"], coreKinds.secret, namespaceOf(binding.object)),
  };
}

async function parametersOf(binding: KubeObject, session: ReadSession): Promise<JsonObject | undefined> {
  const sources = secretKeysOf(binding);
  const supplied = await readSupplied(sources, namespaceOf(binding) ?? "", session);
  if (!supplied.isComplete) throw new Failure("it takes parameters from a Secret that cannot be read");
  const inline = objectAt(binding, "spec.parameters");
  return inline || sources.length > 0 ? { ...inline, ...supplied.values } : undefined;
}

/** The key has no owner label yet, so the operator does not see it, whatever becomes of it. */
function issuing({ state }: RotationRequest, keys: Keys, parameters: JsonObject | undefined): Procedure {
  const { api, name, instanceGuid } = keys;
  /** What an earlier run's attempt came to is no verdict on this one. */
  let isUnderWay = false;
  let isSent = false;
  let verdict: RefuseStep | undefined;
  const failed = (words: string): RefuseStep => ({
    action: "refuse",
    reason: `Cloud Foundry could not make a new key: ${words}`,
    advice: [{ say: "The Secret is as it was. Mend the cause, and run this again." }],
  });
  const discard = (key: JsonObject): Step => ({
    action: "call",
    does: `delete the key ${name}`,
    send: async () => void (await api.delete(kind, guidOf(key))),
  });

  return async (binding) => {
    if (binding === undefined || isTerminating(binding)) return bindingGone;
    const key = await keys.findNew();
    if (key === undefined) {
      if (verdict || isSent) return verdict ?? failed("it accepted the request, and has no such key");
      const annotations = {
        [generationKey]: String(objectAt(binding, "metadata")?.generation),
        [hashKey]: await parameterChecksum(parameters),
      };
      const relationships = { service_instance: { data: { guid: instanceGuid } } };
      return {
        action: "call",
        does: `create the key ${name}`,
        async send() {
          isUnderWay = true;
          isSent = true;
          const body = { type: "key", name, relationships, parameters, metadata: { annotations } };
          const rejection = await api.create(kind, body);
          if (rejection) verdict = failed(rejection.message);
        },
      };
    }
    if (labelOf(key, ownerLabel) === uidOf(binding)) return done;
    const { type, state: progress, description = "it gave no reason" } = lastOperationOf(key);
    if (progress === "in progress") {
      isUnderWay ||= type === "create";
      return { action: "wait", for: `Cloud Foundry to ${type} the key ${name}`, atMost: pause };
    }
    if (type === "delete" && (verdict || isUnderWay))
      throw new Failure(`Cloud Foundry could not delete the unused key ${name}: ${description}`);
    if (progress === "failed") {
      if (isUnderWay) verdict = failed(description);
      isUnderWay ||= type === "delete";
      return discard(key);
    }
    const [old, fresh] = await Promise.all([state.from, guidOf(key)].map((guid) => api.credentialsOf(guid)));
    if (!isDeepStrictEqual(old, fresh)) return done;
    verdict = sameCredentials;
    return discard(key);
  };
}

/** The new key is labelled first: with two the operator only reports an error, and with none it makes a third. */
function installing({ state }: RotationRequest, keys: Keys, { cluster }: ReadSession): Procedure {
  const { api } = keys;
  const label = (key: JsonObject, owner: string | null): Step => ({
    action: "call",
    does: `${owner ? "put the owner label on" : "take the owner label off"} the key ${key.name}`,
    async send() {
      const rejection = await api.patch(kind, guidOf(key), { metadata: { labels: { [ownerLabel]: owner } } });
      if (rejection) throw rejection;
    },
  });

  return async (object) => {
    if (object === undefined || isTerminating(object)) return bindingGone;
    const binding = { kind: bindingKind, object };
    const uid = uidOf(object);
    const [key, owned] = await Promise.all([keys.findNew(), api.ownedBy(kind, uid)]);
    if (key === undefined) return { action: "refuse", reason: `the new key ${keys.name} has been deleted` };
    if (labelOf(key, ownerLabel) !== uid) return label(key, uid);
    const old = owned.find((each) => guidOf(each) === state.from && labelOf(each, ownerLabel) === uid);
    if (old) return label(old, null);

    // A new annotation also sets off the pass that writes the Secret.
    const note = `${guidOf(key)}:${keys.name}`;
    if (annotationOf(object, keyNameKey) !== note) {
      return patchAnnotations(bindingKind, object, "have the operator take up the new key", {
        [keyNameKey]: note,
      });
    }
    const { phase, reason, message = reason } = status(binding);
    if (reportedGuid(binding) !== guidOf(key) || phase !== "ready")
      return { action: "wait", for: `the operator to take up the new key (${message})` };

    // The operator reports Ready even where it could not write the Secret.
    const name = facts(binding).secretName ?? "";
    const [secret, credentials] = await Promise.all([
      cluster.get({ kind: coreKinds.secret, namespace: namespaceOf(object), name }),
      api.credentialsOf(guidOf(key)),
    ]);
    if (credentials && holds(secret, credentials)) return done;
    return {
      action: "refuse",
      reason: `the operator has not written the new credentials to the Secret "${name}", so the old ones stay`,
      advice: [{ say: "Its log says why. It tries again within 10 minutes; run this again then." }],
    };
  };
}

/** Whether as keys of their own, or as JSON under one. */
function holds(secret: KubeObject | undefined, credentials: JsonObject): boolean {
  const values = Object.keys(objectAt(secret, "data") ?? {}).map((key) => secretValue(secret, key));
  const stored = new Set(values.flatMap((value) => [value, ...textsIn(tryParseJson(value))]));
  return textsIn(credentials).every((text) => stored.has(text));
}

function textsIn(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
