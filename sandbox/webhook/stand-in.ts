import type { Api } from "../api/client.ts";
import type { Store } from "../controller/store.ts";
import type { Json } from "../http.ts";
import { mutate } from "./mutate.ts";
import { Denied } from "./review.ts";
import type { Reviewer } from "./server.ts";
import { validate } from "./validate.ts";

/** Answers admission reviews as Service Catalog's webhook does. A panic is recorded, and drops the connection. */
export function standInReviewer(api: Api, store: Store, crashes: string[]): Reviewer {
  return async (path, { apiVersion, kind, request }) => {
    const { uid, object, oldObject, userInfo, namespace } = request;
    const review = { api: api.in(namespace), store, object, old: oldObject ?? undefined, user: userInfo };
    const answer = (response: Json): Json => ({ apiVersion, kind, response: { uid, ...response } });
    try {
      if (path.startsWith("/validating")) {
        if (!path.endsWith("brokers/status")) await validate(review);
        return answer({ allowed: true });
      }
      await mutate(review);
      const patch = ["metadata", "spec"].map((field) => ({
        op: "add",
        path: `/${field}`,
        value: object[field],
      }));
      return answer({
        allowed: true,
        patchType: "JSONPatch",
        patch: Buffer.from(JSON.stringify(patch)).toString("base64"),
      });
    } catch (error) {
      if (error instanceof Denied)
        return answer({ allowed: false, status: { code: 403, message: error.message } });
      crashes.push(
        `The webhook crashed on ${object.kind} ${object.metadata.name}: ${(error as Error).stack}`,
      );
      throw error;
    }
  };
}
