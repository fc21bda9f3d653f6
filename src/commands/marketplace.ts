import { type PlanEntry, priceOf } from "../catalog/entries.ts";
import { type ListRequest, listOffers, type Offer } from "../usecases/catalog/list.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import { brokerOption, typeFilterOption } from "./flags/catalog-names.ts";
import { allNamespacesOption, scopeOption, selectorOption } from "./flags/common.ts";
import { labelOfEntry, markCell, operatorColumns, typeCell } from "./views/catalog-cells.ts";
import {
  type Column,
  isForPeople,
  listingOptions,
  needsObjects,
  type OutputFlags,
  printListing,
} from "./views/print.ts";

type Flags = Omit<ListRequest, "name" | "brief"> & OutputFlags;

/** A table has one row for each plan. */
interface Row {
  offer: Offer;
  /** Undefined where the user may not read the plans. */
  plan: PlanEntry | undefined;
}

export const marketplaceCommand: CommandSpec = {
  name: "marketplace",
  aliases: ["mp"],
  summary: "List the services that can be provisioned",
  description:
    "List each class with its plans, their costs and the default. What a broker has withdrawn is left out.",
  operands: [
    "[words...]",
    "Only what has all these words in its names, aliases, types, tags or descriptions",
  ],
  options: () => [
    typeFilterOption,
    brokerOption,
    scopeOption("all"),
    selectorOption,
    allNamespacesOption,
    ...listingOptions(),
  ],
  examples: [
    ["See everything that this namespace can provision", "marketplace"],
    ["Search it", "marketplace postgres small"],
    ["Compare the MySQL plans", "marketplace --type mysql -o wide"],
  ],
  run: (context, words: string[], flags: Flags) => run(context, words.join(" ").trim(), flags),
};

async function run(context: Context, words: string, flags: Flags): Promise<void> {
  const { type } = flags;
  const offers = await listOffers(await context.useCase(), {
    ...flags,
    words,
    brief: !needsObjects(flags),
  });
  const rowsOf = (offer: Offer): Row[] =>
    isForPeople(flags) && offer.plans.length > 0
      ? offer.plans.map((plan) => ({ offer, plan }))
      : [{ offer, plan: undefined }];
  await printListing(context, flags, {
    columns: columnsFor(offers),
    rows: offers.flatMap(rowsOf),
    objectOf: ({ offer }) => ({ ...offer.class.object, plans: offer.plans.map((plan) => plan.object) }),
    nameOf: ({ offer }) => labelOfEntry(offer.class),
    shape: "array",
    empty: `No services${type === undefined ? "" : ` of type ${type}`} ${words === "" ? "are on offer" : `match ${JSON.stringify(words)}`}.`,
  });
}

function columnsFor(offers: Offer[]): Column<Row>[] {
  const isFirst = ({ offer, plan }: Row): boolean => plan === offer.plans[0];
  return [
    { header: "CLASS", cell: ({ offer }) => offer.class.name, group: "title" },
    { header: "PLANS", cell: ({ plan }) => plan?.name ?? "" },
    {
      header: "DESCRIPTION",
      cell: (row) => (isFirst(row) ? row.offer.class.description : ""),
      group: "detail",
      groupCell: ({ offer }) => offer.class.description,
    },
    { header: "TYPE", cell: ({ offer, plan }) => typeCell(plan ?? offer.class), group: "detail" },
    { header: "COST", cell: ({ plan }) => (plan ? priceOf(plan) : "") },
    { header: "DEFAULT", cell: ({ plan }) => (plan ? markCell(plan) : "") },
    { header: "BROKER", cell: ({ offer }) => offer.class.broker, group: "detail" },
    ...operatorColumns<Row>(
      offers.map((offer) => ({ offer, plan: undefined })),
      ({ offer }) => offer.class,
    ),
    {
      header: "NAMESPACE",
      cell: ({ offer }) => offer.class.namespace ?? "",
      group: "detail",
      wide: offers.every((offer) => offer.class.namespace === undefined),
    },
    { header: "PLAN-DESCRIPTION", cell: ({ plan }) => plan?.description ?? "", wide: true },
  ];
}
