import { sleep } from "../waiting.ts";
import type { Api } from "./client.ts";
import type { KindName } from "./kinds.ts";

/**
 * Lists and watches a kind until the signal aborts, as client-go's reflector does, and resolves after the first
 * list. Every watch ends sooner or later, and the first one on a new CRD is often refused with a 429.
 */
export function startReflector(
  api: Api,
  kind: KindName,
  signal: AbortSignal,
  { listed, changed }: Parameters<Api["follow"]>[2],
): Promise<void> {
  const run = async (onListed: () => void): Promise<void> => {
    const handlers = {
      changed,
      listed: (objects: Parameters<typeof listed>[0]): void => {
        listed(objects);
        onListed();
      },
    };
    while (!signal.aborted) {
      await api.follow(kind, signal, handlers).catch(() => {});
      await sleep(100, undefined, { ref: false });
    }
  };
  return new Promise((resolve) => void run(resolve));
}
