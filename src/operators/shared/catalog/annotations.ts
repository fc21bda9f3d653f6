// The settings of a class or plan that is an object. Users' clusters keep these keys, so every later release must read them.

import { Failure } from "../../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../../base/values.ts";
import { parsePrice, priceExample } from "../../../catalog/costs.ts";
import { parseJson } from "../../../catalog/documents.ts";
import type { Damage, Settings } from "../../../catalog/entries.ts";
import { annotationOf, type KubeObject } from "../../../k8s/objects.ts";
import type { SettingsChange } from "../../interface/settings.ts";
import { serviceTypeKey } from "./defaults.ts";

export const annotatedKeys = {
  type: serviceTypeKey,
  aliases: "kubectl-svcat/aliases",
  provisionParameters: "kubectl-svcat/default-provision-parameters",
  bindParameters: "kubectl-svcat/default-bind-parameters",
  secretTransforms: "kubectl-svcat/default-secret-transforms",
  cost: "kubectl-svcat/cost",
  suggested: "servicecatalog.kubernetes.io/is-suggested-plan",
  default: "servicecatalog.kubernetes.io/is-default-plan",
  rank: "kubectl-svcat/default-rank",
} as const;

export interface Annotated {
  settings: Settings;
  isDefault: boolean;
  rank: number;
  damage: Damage[];
}

export function readAnnotated(object: KubeObject): Annotated {
  const damage: Damage[] = [];

  /** `parse` answers undefined for a value that it cannot read. */
  const read = <T>(
    key: keyof typeof annotatedKeys,
    expected: string,
    parse: (text: string) => T | undefined,
  ): T | undefined => {
    const text = annotationOf(object, annotatedKeys[key])?.trim();
    if (!text) return undefined;
    const value = parse(text);
    if (value === undefined) {
      const problem = `the annotation ${annotatedKeys[key]} is not ${expected}`;
      damage.push({ setting: key === "rank" ? "default" : key, problem });
    }
    return value;
  };

  const found: Settings = {
    type: read("type", "text", (text) => text),
    aliases: read("aliases", "a list of names", parseAliases),
    provisionParameters: read("provisionParameters", "a JSON object that can be read exactly", parseObject),
    bindParameters: read("bindParameters", "a JSON object that can be read exactly", parseObject),
    secretTransforms: read("secretTransforms", "a JSON list of objects", (text) => {
      const value = exactJson(text);
      return Array.isArray(value) && value.every(isObject) ? value : undefined;
    }),
    cost: read("cost", `a price such as ${priceExample}`, (text) => parsePrice(text) && text),
    suggested: read("suggested", '"true" or "false"', parseMark) || undefined,
  };
  return {
    settings: Object.fromEntries(Object.entries(found).filter(([, value]) => value !== undefined)),
    isDefault: read("default", '"true" or "false"', parseMark) ?? false,
    rank: read("rank", "an integer", (text) => (/^-?\d{1,15}$/.test(text) ? Number(text) : undefined)) ?? 0,
    damage,
  };
}

/** Undefined too for a number that would change on its way to the broker, and past the limit of depth. */
function exactJson(text: string): Json | undefined {
  try {
    return parseJson(text, { name: "the annotation" });
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

function parseObject(text: string): JsonObject | undefined {
  const value = exactJson(text);
  return isObject(value) ? value : undefined;
}

function parseAliases(text: string): string[] | undefined {
  const names = [...new Set(text.split(",").map((name) => name.trim()))].filter(Boolean);
  return names.length > 0 ? names : undefined;
}

function parseMark(text: string): boolean | undefined {
  return text === "true" || text === "false" ? text === "true" : undefined;
}

/** The annotations that a change sets, and with undefined those that it removes. */
export function annotationsFor(change: SettingsChange): Record<string, string | undefined> {
  const json = (value: Json | undefined): string | undefined => (value ? JSON.stringify(value) : undefined);
  const all: [keyof SettingsChange, string, string | undefined][] = [
    ["type", annotatedKeys.type, change.type],
    ["aliases", annotatedKeys.aliases, change.aliases?.join(",")],
    ["provisionParameters", annotatedKeys.provisionParameters, json(change.provisionParameters)],
    ["bindParameters", annotatedKeys.bindParameters, json(change.bindParameters)],
    ["secretTransforms", annotatedKeys.secretTransforms, json(change.secretTransforms)],
    ["cost", annotatedKeys.cost, change.cost],
    ["suggested", annotatedKeys.suggested, change.suggested ? "true" : undefined],
    ["defaultRank", annotatedKeys.default, change.defaultRank === undefined ? undefined : "true"],
    ["defaultRank", annotatedKeys.rank, change.defaultRank?.toString()],
  ];
  return Object.fromEntries(all.filter(([name]) => name in change).map(([, key, value]) => [key, value]));
}
