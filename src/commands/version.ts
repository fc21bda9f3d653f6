import { version } from "../base/version.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import { booleanOption } from "./flags/common.ts";
import { isForPeople, type OutputFlags, outputOption, printData } from "./views/print.ts";

interface Flags extends OutputFlags {
  client: boolean;
}

export const versionCommand: CommandSpec = {
  name: "version",
  summary: "Show the versions of this program and of the cluster",
  description: "Show the version of this program, then that of the Kubernetes API server.",
  options: () => [
    booleanOption("-c, --client", "Show only this program's version, with no request", false),
    outputOption,
  ],
  examples: [
    ["Show both versions", "version"],
    ["Show this program's version without a cluster", "version --client"],
  ],
  async run(context, flags: Flags) {
    // Printed first, so that it is there even when the server is not.
    if (isForPeople(flags)) context.io.print(`Client Version: ${version}`);
    const serverVersion = flags.client ? undefined : await (await context.session()).cluster.serverVersion();
    if (await printData(context, flags, { clientVersion: version, serverVersion })) return;
    if (serverVersion !== undefined) context.io.print(`Server Version: ${serverVersion}`);
  },
};
