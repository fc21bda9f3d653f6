/** Kept as words until it is printed, so that each word is quoted and the user's `--context` carries over. */
export interface CommandLine {
  program: "svcat" | "kubectl" | "cf";
  args: string[];
}

/** A next step: one sentence, and the command that takes it when there is one. */
export interface Advice {
  say: string;
  run?: CommandLine;
}

export function svcat(...args: string[]): CommandLine {
  return { program: "svcat", args };
}

export function kubectl(...args: string[]): CommandLine {
  return { program: "kubectl", args };
}

/** Cloud Foundry's own CLI. */
export function cf(...args: string[]): CommandLine {
  return { program: "cf", args };
}

/** The `-n` flag of a printed command; nothing for a cluster-scoped object. */
export function inNamespace(namespace: string | undefined): string[] {
  return namespace === undefined ? [] : ["-n", namespace];
}
