// The rules for names that users choose. Each function returns what is wrong, or undefined.

const longestName = 255;

function problemWith(what: string, name: string): string | undefined {
  if (name.trim() === "") return `${what} cannot be empty`;
  if (name.length > longestName) return `${what} cannot be longer than ${longestName} characters`;
  if (/\p{Cc}/u.test(name)) return `${what} cannot hold a control character`;
  return name === name.trim() ? undefined : `${what} cannot start or end with a space`;
}

export function problemWithType(type: string): string | undefined {
  return problemWith("a type", type);
}

export function problemWithPlanName(name: string): string | undefined {
  return name.includes("/")
    ? "the name of a new plan cannot hold a slash"
    : problemWith("a plan's name", name);
}

/** Aliases are stored with commas between them. */
export function problemWithAlias(alias: string): string | undefined {
  return alias.includes(",") ? "an alias cannot hold a comma" : problemWith("an alias", alias);
}
