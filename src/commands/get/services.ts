import { Option } from "commander";
import { svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import { inScope, type Source } from "../../engine/locate.ts";
import { credentialFormats } from "../../render/credentials.ts";
import { getBrokers } from "../../usecases/catalog/list-brokers.ts";
import { getCredentials } from "../../usecases/get/credentials.ts";
import type { Row } from "../../usecases/get/rows.ts";
import { type GetRequest, getServices, watchServices } from "../../usecases/get/services.ts";
import type { CommandSpec, Example } from "../cli/command-spec.ts";
import type { Context } from "../cli/context.ts";
import {
  allNamespacesOption,
  booleanOption,
  ignoreNotFoundOption,
  olderThanOption,
  type ScopeFlag,
  scopeOption,
  selectorOption,
} from "../flags/common.ts";
import type { Noun } from "../flags/nouns.ts";
import { kindOption, parseNameOf, parseTargets, refuseNameEverywhere } from "../flags/targets.ts";
import { costAsData } from "../views/cost-data.ts";
import {
  isForPeople,
  listingOptions,
  needsObjects,
  type OutputFlags,
  printListing,
  rowPrinter,
  type View,
} from "../views/print.ts";
import { columnsFor } from "./service-columns.ts";

interface Flags extends OutputFlags, Pick<GetRequest, "class" | "plan" | "type" | "broker" | "stuck"> {
  olderThan: number;
  allNamespaces: boolean;
  selector?: string;
  kind?: string;
  scope?: ScopeFlag;
  watch: boolean;
  ignoreNotFound: boolean;
  showSecrets?: boolean;
  showCost?: boolean;
}

const examples: Record<string, Example[]> = {
  instance: [
    ["With IDs, deletion policy and cost", "get instances -o wide"],
    ["One broker's, with their cost", "get instances -A --broker acme --show-cost -o json"],
    ["What is stuck or failed anywhere, and why", "get instances --stuck -A"],
  ],
  binding: [
    ["Put a binding's credentials into this shell", 'eval "$({svcat} get binding db --show-secrets -o env)"'],
  ],
  resource: [
    ["What is stuck or failed anywhere, and why", "get resources --stuck -A"],
    ["One kind, with IDs and deletion policy", "get resources --kind bucket.s3 -o wide"],
  ],
  broker: [["Only the cluster-wide brokers", "get brokers --scope cluster"]],
};

const instanceFilters = [
  new Option("-c, --class <name>", "Only those of this class"),
  new Option("-p, --plan <name>", "Only those on this plan"),
  new Option("--type <type>", "Only those of this service type"),
  new Option("--broker <name>", "Only those of this broker"),
  booleanOption("--show-cost", "Add the cost: a column, or under -o json the field .cost", false),
];

export function getServicesCommand(noun: Noun): CommandSpec {
  const { singular, plural, role, isDiscovered } = noun;
  const hasSecrets = role === "binding" || role === "accessory";
  return {
    name: plural,
    hidden: !noun.common,
    aliases: [singular, ...noun.shortForms],
    summary: isDiscovered ? "List cloud resources, of every provider" : `List ${plural}`,
    description: isDiscovered
      ? "List the objects of Crossplane, ACK, Config Connector and Azure Service Operator, cluster-scoped ones included. A kind that cannot be listed gets a warning, and the rest still shows."
      : `List ${plural}, of every installed operator.`,
    operands: "[names...]",
    options: () => [
      allNamespacesOption,
      selectorOption,
      ...(isDiscovered ? [kindOption] : []),
      ...(role === "broker" || isDiscovered ? [scopeOption("all")] : []),
      ...(role === "instance" ? instanceFilters : []),
      ...(hasSecrets
        ? [booleanOption("--show-secrets", "Print the credentials, with -o env, dotenv or json", false)]
        : []),
      booleanOption("--stuck", "Only those that are stuck or failed, with the cause", false),
      olderThanOption(),
      booleanOption("-w, --watch", "Go on printing changes", false),
      ignoreNotFoundOption,
      ...listingOptions(hasSecrets ? credentialFormats : []),
    ],
    examples: [[`The ${plural} of this namespace`, `get ${plural}`], ...(examples[singular] ?? [])],
    run: (context, names: string[], flags: Flags) => run(context, noun, names, flags),
  };
}

async function run(context: Context, noun: Noun, names: string[], flags: Flags): Promise<void> {
  if (flags.showSecrets || flags.output === "env" || flags.output === "dotenv")
    return printCredentials(context, noun, names, flags);
  const { isDiscovered = false } = noun;
  const word = flags.kind || noun.singular;
  const targets = names.flatMap((name) =>
    isDiscovered ? parseTargets([name], word) : parseNameOf(word, name),
  );
  // Go svcat looks a broker up in every namespace, and old scripts may count on it.
  if (noun.role !== "broker") refuseNameEverywhere(names, flags);
  if (names.length > 0 && flags.selector !== undefined)
    throw new UsageError("give names or a selector, not both");

  const useCase = await context.useCase();
  const { stuck, showCost = false } = flags;
  const namespace = flags.allNamespaces ? undefined : useCase.cluster.namespace;
  const request: GetRequest = {
    ...flags,
    noun: word,
    isDiscovered,
    targets,
    namespace,
    labelSelector: flags.selector,
    accepts: inScope(flags.scope),
    stuckAfter: flags.olderThan,
    offerings: flags.output === "wide" || showCost ? "whole" : isForPeople(flags) ? "names" : undefined,
    keepObjects: needsObjects(flags),
  };
  const viewOf = (sources: Source[]): View<Row> => ({
    columns: columnsFor(noun, context.clock.now, {
      operator: new Set(sources.map(({ operator }) => operator)).size > 1,
      cause: stuck,
      cost: showCost,
    }),
    objectOf: ({ object, offering = { costs: [] } }) =>
      showCost ? { ...object, cost: costAsData(offering) } : object,
    nameOf: ({ kind, name }) => `${kind.noun}/${name}`,
  });
  if (flags.watch)
    return watchServices(useCase, request, (sources) => rowPrinter(context, flags, viewOf(sources)));

  const listing = await (noun.role === "broker" ? getBrokers : getServices)(useCase, request);
  if (listing === undefined) return;
  const { rows, sources } = listing;
  const where = namespace === undefined || flags.scope === "cluster" ? "" : ` in namespace ${namespace}`;
  await printListing(context, flags, {
    ...viewOf(sources),
    rows,
    shape: names.length === 1 && rows.length === 1 ? "single" : noun.role === "broker" ? "array" : "items",
    empty: `No ${stuck ? "stuck " : ""}${noun.plural} found${where}.`,
  });
}

async function printCredentials(context: Context, noun: Noun, names: string[], flags: Flags): Promise<void> {
  const [name, ...more] = names;
  const format = credentialFormats.find((known) => known === flags.output);
  const isMany = more.length > 0 || flags.watch || flags.allNamespaces;
  if (!flags.showSecrets || format === undefined || name === undefined || isMany) {
    throw new UsageError("credentials are printed for one object, with both --show-secrets and a format", {
      details: [`The formats are ${listOf(credentialFormats)}.`],
      advice: [
        name === undefined
          ? { say: "Name one of these:", run: svcat("get", noun.plural) }
          : {
              say: "For example:",
              run: svcat("get", noun.singular, name, "--show-secrets", "-o", format ?? "env"),
            },
      ],
    });
  }
  const target = parseNameOf(flags.kind || noun.singular, name);
  context.io.printRendered(await getCredentials(await context.useCase(), { ...target, format }));
}
