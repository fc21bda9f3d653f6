/** `client` sends no write; `server` has the server check each write and store nothing. */
export type DryRun = "client" | "server";

/** What follows a result line, as in kubectl. */
export function dryRunSuffix(dryRun: DryRun | undefined): string {
  if (dryRun === undefined) return "";
  return dryRun === "server" ? " (server dry run)" : " (dry run)";
}
