import { dirname, resolve } from "node:path";
import { Failure } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/values.ts";

/**
 * One mapping of a kubeconfig. As in kubectl, and unlike client-node, a value of the wrong type is an error:
 * passing over a mistyped `as` or `namespace` would act as someone else, or somewhere else.
 */
export class Section {
  constructor(
    readonly values: JsonObject = {},
    readonly file = "",
    private readonly place = "the kubeconfig",
  ) {}

  text(key: string): string | undefined {
    const value = this.values[key] ?? "";
    if (typeof value !== "string") throw this.error(`${key} must be text, in quotes if need be`);
    return value || undefined;
  }

  texts(key: string): string[] {
    const values = this.list(key);
    if (values.every((value) => typeof value === "string")) return values;
    throw this.error(`each of ${key} must be text, in quotes if need be`);
  }

  /** kubectl reads YAML 1.1, where `yes` and `off` are booleans too. */
  flag(key: string): boolean {
    const value = String(this.values[key] ?? false);
    if (/^(true|yes|y|on|false|no|n|off)$/i.test(value)) return /^(t|y|on)/i.test(value);
    throw this.error(`${key} must be true or false`);
  }

  /** A path is relative to the file that gives it. */
  path(key: string): string | undefined {
    const path = this.text(key);
    return path && resolve(dirname(this.file), path);
  }

  base64(key: string): string | undefined {
    const text = this.text(key)?.replace(/\s/g, "");
    if (text && !/^[A-Za-z0-9+/]+={0,2}$/.test(text)) throw this.error(`${key} is not base64`);
    return text || undefined;
  }

  section(key: string, place = this.place): Section {
    const value = this.values[key] ?? {};
    if (!isObject(value)) throw this.error(`${key} must be a mapping`);
    return new Section(value, this.file, place);
  }

  sections(key: string): Section[] {
    return this.list(key).map((value) => {
      if (!isObject(value)) throw this.error(`each of ${key} must be a mapping`);
      return new Section(value, this.file, this.place);
    });
  }

  error(problem: string): Failure {
    return new Failure(`in ${this.place} ${this.file}, ${problem}`, { advice: [{ say: "Fix that file." }] });
  }

  private list(key: string): Json[] {
    const value = this.values[key] ?? [];
    if (!Array.isArray(value)) throw this.error(`${key} must be a list`);
    return value;
  }
}
