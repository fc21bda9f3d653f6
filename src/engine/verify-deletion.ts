import { second } from "../base/duration.ts";
import type { DeletionVerdict } from "../operators/interface/deletion.ts";
import type { Resource } from "../operators/operator.ts";
import type { Session } from "./session.ts";

/** How long after an object has vanished its operator's report may still arrive. */
const reportLag = 2 * second;
const pause = 200;

/** What became of the service of an object that has vanished. Undefined if its operator has no way to tell. */
export async function verifyDeletion(
  session: Session,
  resource: Resource,
): Promise<DeletionVerdict | undefined> {
  for (let waited = 0; ; waited += pause) {
    const verdict = await resource.operator.verifyDeletion?.(resource, session.cachedReader());
    if (verdict?.state !== "unknown" || !verdict.isPending || waited >= reportLag) return verdict;
    await session.clock.sleep(pause, session.signal);
  }
}
