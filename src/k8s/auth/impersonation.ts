import { Failure, UsageError } from "../../base/errors.ts";
import type { ConnectionFlags } from "../cluster.ts";
import { Section } from "../config/section.ts";

export function impersonatedUser(flags: ConnectionFlags, user?: Section): string | undefined {
  return flags.as || user?.text("as");
}

/** client-node sends `as` alone, and drops the groups, the UID and the extras in silence. */
export function impersonationHeaders(flags: ConnectionFlags, user = new Section()): Record<string, string[]> {
  const extra = user.section("as-user-extra");
  const name = impersonatedUser(flags, user);
  const headers = Object.entries({
    User: name ?? [],
    Uid: flags.asUid || user.text("as-uid") || [],
    Group: flags.asGroup?.length ? flags.asGroup : user.texts("as-groups"),
    ...Object.fromEntries(
      Object.keys(extra.values).map((key) => [`Extra-${headerKey(key)}`, extra.texts(key)]),
    ),
  }).filter(([, values]) => values.length > 0);
  if (!name && headers.length > 0) {
    throw flags.asUid || flags.asGroup?.length
      ? new UsageError("--as-group and --as-uid need a user to impersonate", {
          advice: [{ say: "Add --as." }],
        })
      : user.error("as-groups, as-uid and as-user-extra need a user in as");
  }
  return Object.fromEntries(
    headers.map(([key, values]) => [`Impersonate-${key}`, [values].flat().map(headerValue)]),
  );
}

function headerKey(key: string): string {
  return utf8Bytes(key).replace(/[^\w.~-]/g, (byte) => `%${Buffer.from(byte, "latin1").toString("hex")}`);
}

function headerValue(value: string): string {
  if (!/\p{Cc}/u.test(value)) return utf8Bytes(value);
  throw new Failure("a name to impersonate holds a control character", {
    advice: [{ say: "Check --as, --as-group and --as-uid, and their like in the kubeconfig." }],
  });
}

/** Node writes headers as Latin-1, and the server reads them as UTF-8. */
function utf8Bytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}
