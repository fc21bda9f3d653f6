import { randomUUID } from "node:crypto";
import { eventually } from "../waiting.ts";
import type { Api } from "./client.ts";
import { GROUP } from "./kinds.ts";

export interface Rule {
  /** Service Catalog's group unless given. */
  apiGroups?: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
  /** Grants the rule in this namespace only, instead of everywhere. */
  namespace?: string;
}

/** Gives a user rights, and waits until the API server honours them. */
export async function grant(api: Api, user: string, rules: Rule[]): Promise<void> {
  await Promise.all(rules.map((rule) => grantRule(api, user, rule)));
}

async function grantRule(api: Api, user: string, { namespace, ...given }: Rule): Promise<void> {
  const rule = { apiGroups: [GROUP], ...given };
  const kind = namespace ? "Role" : "ClusterRole";
  const metadata = { name: `sandbox-${randomUUID()}`, namespace };
  await api.create(kind, { metadata, rules: [rule] });
  await api.create(`${kind}Binding`, {
    metadata,
    roleRef: { kind, name: metadata.name },
    subjects: [{ kind: "User", name: user }],
  });
  const [resource, subresource] = rule.resources[0]?.split("/") ?? [];
  const action = { group: rule.apiGroups[0], verb: rule.verbs[0], name: rule.resourceNames?.[0] };
  await eventually(`the rights of ${user}`, () =>
    api.allows({ user }, { ...action, resource, subresource, namespace }),
  );
}
