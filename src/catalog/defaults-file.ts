// The file of `get defaults` and `set defaults`: every setting, keyed by external names.

import { svcat } from "../base/advice.ts";
import { groupBy } from "../base/group-by.ts";
import { didYouMean } from "../base/suggest.ts";
import { formatSize, kibibyte } from "../base/text-file.ts";
import { isObject, type Json, type JsonObject } from "../base/values.ts";
import { parsePrice, priceExample } from "./costs.ts";
import { refusal, type Source } from "./documents.ts";
import { settingNames } from "./edits.ts";
import {
  type Catalog,
  type ClassDefaults,
  type ClassEntry,
  type Entry,
  isActive,
  keyOf,
  type PlanDefaults,
  type Settings,
} from "./entries.ts";
import { problemWithAlias, problemWithType } from "./names.ts";
import { checkSecretTransforms } from "./secret-transforms.ts";

const header = { apiVersion: "kubectl-svcat/v1", kind: "CatalogDefaults" };

/** The broker's own entry that a user-defined one was copied from. */
export function originalOf<T extends Entry>(copy: T, entries: T[]): T | undefined {
  if (!copy.userDefined) return undefined;
  return entries.find(
    (entry) =>
      !entry.userDefined &&
      entry.externalId === copy.externalId &&
      entry.broker === copy.broker &&
      entry.namespace === copy.namespace,
  );
}

export function hasSettings(entry: Entry): boolean {
  return Object.keys(entry.settings).length > 0 || (entry.noun === "plan" && entry.isDefault);
}

/** Only active entries with something to say. A broker is named only where it must be, so that the file travels. */
export function writeDefaults(catalog: Catalog, allClasses: ClassEntry[], namesOperator = false): JsonObject {
  const classes = catalog.classes.filter(isActive);
  const plansByClass = groupBy(catalog.plans.filter(isActive), (plan) => keyOf(plan.class));
  const byName = groupBy(allClasses, ({ name }) => name);
  const items = classes.flatMap((entry): ClassDefaults[] => {
    const plans = (plansByClass.get(keyOf(entry)) ?? []).flatMap((plan) => {
      const { settings, isDefault } = plan;
      const copyOf = originalOf(plan, catalog.plans)?.name;
      return hasSettings(plan) || copyOf ? [{ name: nameInFile(plan), copyOf, isDefault, settings }] : [];
    });
    const copyOf = originalOf(entry, classes)?.name;
    if (!hasSettings(entry) && copyOf === undefined && plans.length === 0) return [];
    const isShared = [entry.name, copyOf]
      .flatMap((name) => (name === undefined ? [] : (byName.get(name) ?? [])))
      .some(
        (other) =>
          other.broker !== entry.broker &&
          other.namespace === entry.namespace &&
          other.operator === entry.operator,
      );
    const broker = entry.stored?.broker ?? ((isShared && entry.broker) || undefined);
    return [
      {
        name: nameInFile(entry),
        operator: namesOperator ? entry.operator : undefined,
        namespace: entry.namespace,
        broker,
        copyOf,
        settings: entry.settings,
        plans,
      },
    ];
  });
  return defaultsDocument(items);
}

/** An entry that only its ID tells from a twin is stored under that. */
function nameInFile({ name, externalId, stored }: Entry): string {
  return stored?.name === externalId ? externalId : name;
}

export function defaultsDocument(items: ClassDefaults[]): JsonObject {
  const classes = items.map(({ name, operator, namespace, broker, copyOf, settings, plans }) => {
    const written = plans.map(({ settings, isDefault, ...names }) => ({
      ...names,
      default: isDefault || undefined,
      ...settings,
    }));
    return {
      name,
      operator,
      namespace,
      broker,
      copyOf,
      ...settings,
      plans: written.length > 0 ? written : undefined,
    };
  });
  return { ...header, classes };
}

/** Checks the form of the whole file. Whether its names exist is for the catalog to say. */
export function readDefaults(document: Json | undefined, source: Source): ClassDefaults[] {
  if (!isObject(document) || document.kind !== header.kind || document.apiVersion !== header.apiVersion) {
    throw refusal(
      source,
      `does not start with "apiVersion: ${header.apiVersion}" and "kind: ${header.kind}"`,
      "Start from the output of:",
      svcat("get", "defaults", "-o", "yaml"),
    );
  }
  const file = fieldsOf(document, ["apiVersion", "kind", "classes"], source);
  const classSettings = settingNames.filter((name) => name !== "suggested" && name !== "cost");
  return file.list("classes").map((item, index) => {
    const where = placeIn(source, "class", item, index);
    const fields = fieldsOf(
      item,
      ["name", "operator", "namespace", "broker", "copyOf", "plans", ...classSettings],
      where,
    );
    const plans = fields.list("plans").map((planItem, planIndex) => {
      const planWhere = placeIn(where, "plan", planItem, planIndex);
      const plan = fieldsOf(planItem, ["name", "copyOf", "default", ...settingNames], planWhere);
      return { ...readEntry(plan, planWhere), isDefault: plan.mark("default") };
    });
    return {
      ...readEntry(fields, where),
      operator: fields.text("operator"),
      broker: fields.text("broker"),
      namespace: fields.text("namespace"),
      plans,
    };
  });
}

function placeIn(source: Source, noun: string, item: Json, index: number): Source {
  const name = isObject(item) && typeof item.name === "string" ? item.name : `number ${index + 1}`;
  return { name: `${noun} ${name} in ${source.name}` };
}

function readEntry(fields: Fields, source: Source): Omit<PlanDefaults, "isDefault"> {
  const name = fields.text("name");
  if (name === undefined) throw refusal(source, "has no name");
  const type = fields.text("type");
  const aliases = [...new Set(fields.texts("aliases"))];
  const problem = [type && problemWithType(type), ...aliases.map(problemWithAlias)].find(Boolean);
  if (problem) throw refusal(source, `is not valid: ${problem}`);
  const cost = fields.text("cost");
  if (cost !== undefined && parsePrice(cost) === undefined)
    throw refusal(source, `needs a price such as ${priceExample} for cost`);
  const transforms = fields.raw("secretTransforms");
  const settings: Settings = {
    type,
    aliases: aliases.length > 0 ? aliases : undefined,
    provisionParameters: fields.object("provisionParameters"),
    bindParameters: fields.object("bindParameters"),
    secretTransforms:
      transforms === undefined
        ? undefined
        : checkSecretTransforms(transforms, { name: `secretTransforms of ${source.name}` }),
    suggested: fields.mark("suggested") || undefined,
    cost,
  };
  checkStorable(settings, source);
  return { name, copyOf: fields.text("copyOf"), settings };
}

/** Kubernetes stores 1.5 MiB of one object, and 256 KiB of its annotations, which hold all the other settings. */
function checkStorable({ provisionParameters, ...others }: Settings, source: Source): void {
  const parts = [
    ["provisionParameters", provisionParameters, 1536 * kibibyte],
    ["bindParameters, secretTransforms and aliases", others, 256 * kibibyte],
  ] as const;
  for (const [names, value, limit] of parts) {
    if (Buffer.byteLength(JSON.stringify(value ?? null)) <= limit) continue;
    const problem = `has more than ${formatSize(limit)} of ${names}, which the API server would not store`;
    throw refusal(source, problem, "Keep large values out of the defaults.");
  }
}

/** A field with no value counts as absent. */
interface Fields {
  raw(key: string): Json | undefined;
  text(key: string): string | undefined;
  texts(key: string): string[];
  mark(key: string): boolean;
  object(key: string): JsonObject | undefined;
  list(key: string): Json[];
}

/** An unknown field is refused: a misspelt one would otherwise clear the setting that it meant. */
function fieldsOf(item: Json, known: string[], source: Source): Fields {
  if (!isObject(item)) throw refusal(source, "is not a set of fields", 'Start it with "- name:".');
  const unknown = Object.keys(item).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, known)[0]?.say ?? `It takes ${known.join(", ")}.`;
    throw refusal(source, `has the unknown field ${JSON.stringify(unknown)}`, hint);
  }
  const raw = (key: string): Json | undefined => item[key] ?? undefined;
  const typed = <T extends Json>(
    key: string,
    expected: string,
    is: (value: Json) => value is T,
  ): T | undefined => {
    const value = raw(key);
    if (value === undefined || is(value)) return value;
    throw refusal(source, `needs ${expected} for ${key}`);
  };
  const isText = (value: Json): value is string => typeof value === "string" && value !== "";
  const isTexts = (value: Json): value is string[] => Array.isArray(value) && value.every(isText);
  return {
    raw,
    text: (key) => typed(key, "text (in quotes, if it looks like a number)", isText),
    texts: (key) => typed(key, "a list of names", isTexts) ?? [],
    mark: (key) => typed(key, "true or false", (value) => typeof value === "boolean") ?? false,
    object: (key) => typed(key, "names with values", isObject),
    list: (key) => typed(key, "a list", (value) => Array.isArray(value)) ?? [],
  };
}
