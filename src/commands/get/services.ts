import type { Command } from "commander";
import { type CommandLine, svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { listOf } from "../../base/words.ts";
import { defaultStuckAfter } from "../../engine/diagnose.ts";
import { collectResources, findResource, notFound, type Source, sourcesFor } from "../../engine/locate.ts";
import { selectByName } from "../../engine/watch.ts";
import type { Query } from "../../k8s/cluster.ts";
import { nameOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { type CredentialFormat, credentialFormats } from "../../render/credentials.ts";
import type { Context } from "../cli/context.ts";
import { type Example, withExamples } from "../cli/examples.ts";
import {
  allNamespacesOption,
  booleanOption,
  durationOption,
  ignoreNotFoundOption,
  type ScopeFlag,
  scopeOption,
  selectorOption,
} from "../flags/common.ts";
import { type Noun, nounsReachedBy } from "../flags/nouns.ts";
import {
  chosenOperators,
  inScope,
  type Named,
  parseNameOf,
  refuseNameEverywhere,
  requireTarget,
} from "../flags/targets.ts";
import { formatCredentials } from "../shared/credentials.ts";
import {
  addOutputFlags,
  needsObjects,
  type OutputFlags,
  printListing,
  rowPrinter,
  type View,
} from "../views/print.ts";
import { columnsFor, type Row } from "./service-columns.ts";
import { finishRows, pickRow, type RowFilters } from "./service-rows.ts";
import { watchSources } from "./service-watch.ts";

interface Flags extends OutputFlags, RowFilters {
  allNamespaces: boolean;
  selector?: string;
  scope?: ScopeFlag;
  watch: boolean;
  ignoreNotFound: boolean;
  showSecrets?: boolean;
}

const examples: Record<string, Example[]> = {
  instance: [
    ["With IDs, deletion policy and cost", "get instances -o wide"],
    ["What is stuck or failed anywhere, and why", "get instances --stuck -A"],
  ],
  binding: [
    ["Put a binding's credentials into this shell", 'eval "$({svcat} get binding db --show-secrets -o env)"'],
  ],
  broker: [["Only the cluster-wide brokers", "get brokers --scope cluster"]],
};

export function addGetServices(get: Command, context: Context, word?: string): void {
  for (const noun of nounsReachedBy(word)) {
    const { singular, plural, role } = noun;
    const hasSecrets = role === "binding" || role === "accessory";
    const command = get
      .command(plural, { hidden: !noun.common })
      .aliases([singular, ...noun.shortForms])
      .argument("[names...]")
      .summary(`List ${plural}`)
      .description(`List ${plural}, of every installed operator.`)
      .addOption(allNamespacesOption())
      .addOption(selectorOption());
    if (role === "broker") command.addOption(scopeOption("all"));
    if (role === "instance") {
      command
        .option("-c, --class <name>", "Only those of this class")
        .option("-p, --plan <name>", "Only those on this plan")
        .option("--type <type>", "Only those of this service type");
    }
    if (hasSecrets)
      command.addOption(
        booleanOption("--show-secrets", "Print the credentials, with -o env, dotenv or json", false),
      );
    command
      .addOption(booleanOption("--stuck", "Only those that are stuck or failed, with the cause", false))
      .addOption(
        durationOption(
          "--older-than <duration>",
          "When work that shows no error counts as stuck",
          defaultStuckAfter,
        ),
      )
      .addOption(booleanOption("-w, --watch", "Go on printing changes", false))
      .addOption(ignoreNotFoundOption());
    addOutputFlags(command, hasSecrets ? credentialFormats : []).action((names: string[], flags: Flags) =>
      run(context, noun, names, flags),
    );
    withExamples(command, [
      [`The ${plural} of this namespace`, `get ${plural}`],
      ...(examples[singular] ?? []),
    ]);
  }
}

/** What a command line asks for, and how to tell whether an object is part of it. */
interface Request {
  noun: Noun;
  names: string[];
  flags: Flags;
  sources: Source[];
  query: Query;
  /** The named objects, unless they have to be picked from a list. */
  named: Resource[] | undefined;
  pick(resource: Resource): Row | undefined;
}

async function run(context: Context, noun: Noun, names: string[], flags: Flags): Promise<void> {
  if (flags.showSecrets || flags.output === "env" || flags.output === "dotenv")
    return printCredentials(context, noun, names, flags);
  const request = await readRequest(context, noun, names, flags);
  return flags.watch ? watch(context, request) : list(context, request);
}

async function readRequest(context: Context, noun: Noun, words: string[], flags: Flags): Promise<Request> {
  const targets = words.map((word) => parseNameOf(noun.singular, word));
  const names = targets.map(({ name }) => name);
  // Go svcat looks a broker up in every namespace, and old scripts may count on it.
  if (noun.role !== "broker") refuseNameEverywhere(names, flags);
  if (names.length > 0 && flags.selector !== undefined)
    throw new UsageError("give names or a selector, not both");

  const { cluster } = await context.session();
  const namespace = flags.allNamespaces ? undefined : cluster.namespace;
  const isWanted = ({ object }: Resource): boolean => names.length === 0 || names.includes(nameOf(object));
  return {
    noun,
    names,
    flags,
    sources: sourcesFor(chosenOperators(context), noun.singular).filter(({ kind }) =>
      inScope(flags.scope)(kind),
    ),
    query: { namespace, labelSelector: flags.selector, displayOnly: true },
    named: names.length > 0 && !flags.allNamespaces ? await findNamed(context, targets, flags) : undefined,
    pick: (resource) => (isWanted(resource) ? pickRow(resource, flags, needsObjects(flags)) : undefined),
  };
}

async function list(context: Context, request: Request): Promise<void> {
  const { noun, names, flags, sources, query, named, pick } = request;
  const session = await context.session();
  const listing = named
    ? { items: named.flatMap((found) => pick(found) ?? []), sources: named }
    : await collectResources(session, sources, query, pick);
  const [name] = names;
  if (name !== undefined && listing.items.length === 0) {
    if (flags.ignoreNotFound) return;
    const target = { word: noun.singular, name, namespace: session.cluster.namespace };
    if (!named && !flags.stuck) throw await notFound(session, chosenOperators(context), target);
  }
  const rows = await finishRows(session, listing.items, flags, query);
  const where =
    query.namespace === undefined || flags.scope === "cluster" ? "" : ` in namespace ${query.namespace}`;
  await printListing(context, flags, {
    ...viewOf(context, noun, listing.sources, flags),
    rows,
    shape: names.length === 1 && rows.length === 1 ? "single" : noun.role === "broker" ? "array" : "items",
    empty: `No ${flags.stuck ? "stuck " : ""}${noun.plural} found${where}.`,
  });
}

async function watch(context: Context, request: Request): Promise<void> {
  const { noun, names, flags, sources, query, named, pick } = request;
  const session = await context.session();
  const watchable = named?.length
    ? [...new Map(named.map(({ operator, kind }) => [kind, { operator, kind }])).values()]
    : (await collectResources(session, sources, { ...query, metadataOnly: true }, () => undefined)).sources;
  const { namespace, labelSelector } = query;
  const fieldSelector = names.length === 1 ? selectByName(names[0] ?? "") : undefined;
  const print = rowPrinter(context, flags, viewOf(context, noun, watchable, flags));
  await watchSources(session, watchable, { namespace, labelSelector, fieldSelector }, async (events) => {
    const rows = events.flatMap(({ resource, gone }) => {
      const row = pick(resource);
      return row ? [{ ...row, gone }] : [];
    });
    await print(await finishRows(session, rows, flags, query));
  });
}

async function findNamed(context: Context, targets: Named[], flags: Flags): Promise<Resource[]> {
  const session = await context.session();
  const operators = chosenOperators(context);
  const found = await inParallel(targets, async (named) => {
    const target = {
      ...named,
      namespace: session.cluster.namespace,
      accepts: inScope(flags.scope),
    };
    const resource = await findResource(session, operators, target);
    if (resource === undefined && !flags.ignoreNotFound) throw await notFound(session, operators, target);
    return resource ?? [];
  });
  return found.flat();
}

function viewOf({ clock }: Context, noun: Noun, sources: Source[], flags: Flags): View<Row> {
  const several = new Set(sources.map(({ operator }) => operator)).size > 1;
  return {
    columns: columnsFor(noun.role, clock.now, { operator: several, cause: flags.stuck === true }),
    objectOf: ({ object }) => object,
    nameOf: ({ kind, name }) => `${kind.noun}/${name}`,
  };
}

async function printCredentials(context: Context, noun: Noun, names: string[], flags: Flags): Promise<void> {
  const [name, ...more] = names;
  const format = credentialFormats.find((known): known is CredentialFormat => known === flags.output);
  if (
    !flags.showSecrets ||
    format === undefined ||
    name === undefined ||
    more.length > 0 ||
    flags.watch ||
    flags.allNamespaces
  ) {
    throw new UsageError("credentials are printed for one object, with both --show-secrets and a format", {
      details: [`The formats are ${listOf(credentialFormats)}.`],
      advice: [
        name === undefined
          ? { say: "Name one of these:", run: svcat("get", noun.plural) }
          : { say: "For example:", run: printing(noun, name, format ?? "env") },
      ],
    });
  }
  const resource = await requireTarget(context, parseNameOf(noun.singular, name));
  context.io.printRendered(await formatCredentials(await context.session(), resource, format));
}

function printing(noun: Noun, name: string, format: CredentialFormat): CommandLine {
  return svcat("get", noun.singular, name, "--show-secrets", "-o", format);
}
