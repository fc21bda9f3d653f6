import { type ClassEntry, classOf, type Entry, effectiveSettings } from "./entries.ts";

/** The values of the tags that read `KEY=value`. */
function tagValues(tags: string[], key: string): string[] {
  return tags.filter((tag) => tag.startsWith(`${key}=`)).map((tag) => tag.slice(key.length + 1).trim());
}

/** Whether the broker suggests the plan, by a tag of its own or of its class. */
export function suggestsItself(plan: { name: string; tags: string[] }, owner: ClassEntry): boolean {
  return (
    tagValues(plan.tags, "SuggestedPlan").includes("true") ||
    tagValues(owner.tags, "SuggestedPlan").includes(plan.name)
  );
}

/** Types ignore letter case, so they are compared and shown in this form. */
export function normalType(type: string): string {
  return type.trim().toLowerCase();
}

/** The entry's own setting, else its class's, else the class's tag `ServiceType=T`. */
export function declaredType(entry: Entry): string | undefined {
  const owner = classOf(entry);
  const type =
    effectiveSettings(entry).type ??
    effectiveSettings(owner).type ??
    tagValues(owner.tags, "ServiceType").find(Boolean);
  return type === undefined ? undefined : normalType(type);
}

/** With no declared type, plain tags stand in, because that is all that most brokers publish. */
export function typesOf(entry: Entry): string[] {
  const declared = declaredType(entry);
  return declared === undefined ? plainTagsOf(entry) : [declared];
}

function plainTagsOf(entry: Entry): string[] {
  const plain = classOf(entry).tags.filter((tag) => !tag.includes("="));
  return [...new Set(plain.map(normalType))].filter(Boolean);
}

export function answersTo(entry: Entry, type: string): boolean {
  return typesOf(entry).includes(normalType(type));
}

/** A listing is more generous than a provision: a tag counts beside a declared type too. */
export function isListedUnder(entry: Entry, type: string): boolean {
  return answersTo(entry, type) || plainTagsOf(entry).includes(normalType(type));
}
