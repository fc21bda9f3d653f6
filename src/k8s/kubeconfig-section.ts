import { dirname, resolve } from "node:path";
import { Failure } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/values.ts";

/**
 * One mapping of a kubeconfig. A value of the wrong type is an error here, unlike in a cluster object:
 * passing over a mistyped `as` or `namespace` would act as someone else, or somewhere else.
 */
export class Section {
  readonly values: JsonObject;
  readonly file: string;
  readonly #owner: string | undefined;

  constructor(values: JsonObject, file: string, owner?: string) {
    this.values = values;
    this.file = file;
    this.#owner = owner;
  }

  text(key: string): string | undefined {
    const value = this.values[key] ?? "";
    if (typeof value !== "string") throw this.fault(`${key} must be text, in quotes if need be`);
    return value || undefined;
  }

  texts(key: string): string[] {
    const values = this.#list(key);
    if (values.every((value) => typeof value === "string")) return values;
    throw this.fault(`each of ${key} must be text, in quotes if need be`);
  }

  /** kubectl reads YAML 1.1, where `yes` and `off` are booleans too. */
  flag(key: string): boolean {
    const value = this.values[key] ?? false;
    if (typeof value === "boolean") return value;
    if (typeof value === "string" && /^(yes|y|on|no|n|off)$/i.test(value)) return /^(y|on)/i.test(value);
    throw this.fault(`${key} must be true or false`);
  }

  /** A path is relative to the file that gives it. */
  path(key: string): string | undefined {
    const path = this.text(key);
    return path && resolve(dirname(this.file), path);
  }

  base64(key: string): Buffer | undefined {
    const text = this.text(key)?.replace(/\s/g, "");
    if (!text) return undefined;
    if (!/^[A-Za-z0-9+/]+={0,2}$/.test(text)) throw this.fault(`${key} is not base64`);
    return Buffer.from(text, "base64");
  }

  section(key: string): Section | undefined {
    const value = this.values[key] ?? undefined;
    if (value === undefined) return undefined;
    if (!isObject(value)) throw this.fault(`${key} must be a mapping`);
    return new Section(value, this.file, this.#owner);
  }

  sections(key: string): Section[] {
    return this.#list(key).map((value) => {
      if (!isObject(value)) throw this.fault(`each of ${key} must be a mapping`);
      return new Section(value, this.file, this.#owner);
    });
  }

  /** The body of a list entry such as `{ name: dev, cluster: {…} }`. */
  named(key: string, name: string): Section {
    return new Section(this.section(key)?.values ?? {}, this.file, `${key} "${name}"`);
  }

  fault(problem: string): Failure {
    const place = this.#owner ? `${this.#owner} of the kubeconfig` : "the kubeconfig";
    return new Failure(`in ${place} ${this.file}, ${problem}`, { advice: [{ say: "Mend that file." }] });
  }

  #list(key: string): Json[] {
    const value = this.values[key] ?? [];
    if (!Array.isArray(value)) throw this.fault(`${key} must be a list`);
    return value;
  }
}
