import { Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import { clearableSettings } from "../../operators/interface/brokers.ts";
import { updateBroker } from "../../usecases/catalog/update-broker.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { type BrokerFlags, brokerOptions, readBrokerFlags } from "../flags/broker.ts";
import {
  dryRunOption,
  invalidValue,
  listOption,
  type ScopeFlag,
  scopeOption,
  waitOptions,
  yesOption,
} from "../flags/common.ts";
import { type OutcomeFlags, printOutcome } from "../views/outcome.ts";
import { outputOption } from "../views/print.ts";

interface Flags extends BrokerFlags, OutcomeFlags {
  clear: string[];
  scope: ScopeFlag;
}

const clearable = listOf(clearableSettings, "or");
const clearOption = listOption("--clear <setting>", `Remove ${clearable}`);

export const updateBrokerCommand: CommandSpec = {
  name: "broker",
  aliases: ["brokers"],
  summary: "Change a broker's address, login or restrictions",
  description:
    "Change the settings that you name, and keep the rest. Its classes, plans and instances stay, and the controller fetches its catalog again.",
  operands: ["<name>", "The name of the broker"],
  options: () => [
    new Option("--url <url>", "The broker's new address"),
    ...brokerOptions(),
    clearOption,
    scopeOption("all"),
    yesOption,
    dryRunOption(),
    outputOption,
    ...waitOptions,
  ],
  examples: [
    ["Follow a broker that has moved", "update broker acme --url https://new.example.com --wait"],
    [
      "Log in with another Secret, or with a new password in the same",
      "update broker acme --basic-secret acme-auth --wait",
    ],
  ],
  async run(context, name: string, flags: Flags) {
    const clear = flags.clear.map((word) => {
      const setting = clearableSettings.find((known) => known === word);
      if (setting === undefined) throw invalidValue(clearOption, word, clearable);
      return setting;
    });
    const settings = { ...(await readBrokerFlags(flags)), clear };
    if (
      Object.values(settings)
        .flat()
        .every((value) => value === undefined)
    ) {
      throw new UsageError("nothing to change was named", {
        advice: [{ say: "Give a flag of register, such as --url or --basic-secret, or --clear." }],
      });
    }
    const explicitNamespace = context.globals().namespace;
    const change = { ...settings, secretNamespace: explicitNamespace };
    await printOutcome(context, flags, updateBroker, { name, scope: flags.scope, explicitNamespace, change });
  },
};
