import { isObjectName } from "./names.ts";

const name = /^[a-z0-9](?:[-\w.]{0,61}[a-z0-9])?$/i;

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  return name.test(key.slice(slash + 1)) && (slash < 0 || isObjectName(key.slice(0, slash)));
}

export function isLabelValue(value: string): boolean {
  return value === "" || name.test(value);
}
