import { UsageError } from "../base/errors.ts";
import { excerpt } from "../base/words.ts";

const label = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const objectName = new RegExp(`^${label}(?:\\.${label})*$`);
const namespaceName = new RegExp(`^${label}$`);

export function isObjectName(name: string): boolean {
  return name.length <= 253 && objectName.test(name);
}

export function isNamespaceName(name: string): boolean {
  return name.length <= 63 && namespaceName.test(name);
}

/** Refuses a name that the API server would refuse. `what` has no article: "instance", "Secret". */
export function checkObjectName(name: string, what: string): void {
  if (isObjectName(name)) return;
  throw invalidName(name, what, 'up to 253 lower-case letters, digits, "-" and "."');
}

export function checkNamespaceName(name: string): void {
  if (isNamespaceName(name)) return;
  throw invalidName(name, "namespace", 'up to 63 lower-case letters, digits and "-"');
}

function invalidName(name: string, what: string, rule: string): UsageError {
  return new UsageError(`"${excerpt(name, 80)}" is not a valid ${what} name`, {
    advice: [{ say: `Use ${rule}, with a letter or digit at each end.` }],
  });
}
