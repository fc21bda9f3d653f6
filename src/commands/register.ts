import { Option } from "commander";
import { checkObjectName } from "../k8s/names.ts";
import type { BrokerRequest } from "../operators/interface/brokers.ts";
import { register } from "../usecases/catalog/register.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import { type BrokerFlags, brokerOptions, readBrokerFlags } from "./flags/broker.ts";
import { dryRunOption, scopeOption, waitOptions } from "./flags/common.ts";
import { type OutcomeFlags, printOutcome } from "./views/outcome.ts";
import { outputOption } from "./views/print.ts";

interface Flags extends BrokerFlags, OutcomeFlags {
  url: string;
  scope: BrokerRequest["scope"];
}

export const registerCommand: CommandSpec = {
  name: "register",
  summary: "Add a broker, and with it its classes and plans",
  description:
    "Register a broker. The controller then fetches its catalog. Running it again changes nothing.",
  operands: ["<name>", "The name of the broker"],
  options: () => [
    new Option("--url <url>", "The broker's address").makeOptionMandatory(),
    ...brokerOptions(),
    scopeOption("namespace"),
    dryRunOption(),
    outputOption,
    ...waitOptions,
  ],
  examples: [
    [
      "Register a broker for the whole cluster",
      "register acme --url https://broker.example.com --scope cluster --wait",
    ],
    [
      "Register one for this namespace, with a password",
      "register acme --url https://broker.example.com --basic-secret acme-auth",
    ],
  ],
  async run(context, name: string, flags: Flags) {
    checkObjectName(name, "broker");
    const { url, scope, skipTls = false } = flags;
    await printOutcome(context, flags, register, {
      ...(await readBrokerFlags(flags)),
      name,
      scope,
      url,
      skipTls,
    });
  },
};
