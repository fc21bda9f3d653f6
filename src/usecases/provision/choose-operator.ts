import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { preferring } from "../../base/preferring.ts";
import { UnknownName } from "../../catalog/lookup.ts";
import { exactNamesOf, namesNoService } from "../../catalog/selection.ts";
import { requireInstalled, whichOperator } from "../../engine/locate.ts";
import type { InstanceRequest } from "../../operators/interface/provisioning.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import { isUnsupported, supported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import { operatorsOffering } from "../catalog/offering-operators.ts";
import type { UseCaseContext } from "../context.ts";
import { flagsOf, refuseForeignFlags, takesFlag } from "./operator-flags.ts";

interface ChosenOperator {
  operator: Operator;
  /** Throws the error again; an unknown class may be another operator's, and then it says so. */
  explain(error: unknown): never;
}

/** The flags decide, else an instance that already has the name, else the operator whose catalog can confirm it. */
export async function chooseOperator(
  context: UseCaseContext,
  reader: CachedReader,
  request: InstanceRequest,
): Promise<ChosenOperator> {
  const hasInstance = async (operator: Operator): Promise<boolean> => {
    const kind = supported(operator.provisioning).kindFor(request);
    return (
      visible(await reader.find({ kind, namespace: request.namespace, name: request.name })) !== undefined
    );
  };
  // The reader caches, so the likeliest operator's answer is there by the time that discovery ends.
  const [installed] = await Promise.all([
    requireInstalled(context, context.operators),
    attempt(() => hasInstance(context.operators[0] as Operator)),
  ]);

  const given = Object.keys(request.flags);
  const wantsCatalog = request.byKubeName || (request.type ?? request.broker ?? request.scope) !== undefined;
  const hasCatalog = (operator: Operator): boolean => !isUnsupported(operator.catalog);
  let candidates = preferring(installed, (operator) =>
    given.every((name) => takesFlag(operator, "provisioning", name)),
  );
  if (wantsCatalog) candidates = preferring(candidates, hasCatalog);
  const isMeant = ({ isDefault }: Operator): boolean => isDefault === true && !context.wantsAllOperators;
  let possible = candidates;
  if (candidates.length > 1) {
    const answered = await Promise.all(
      candidates.map(async (operator) => ({ operator, outcome: await attempt(() => hasInstance(operator)) })),
    );
    const holders = answered
      .filter(({ outcome }) => "value" in outcome && outcome.value)
      .map(({ operator }) => operator);
    if (holders.length > 1)
      throw whichOperator(`"${request.name}" is the name of an instance under`, holders);
    const isOpen = exactNamesOf(request) === undefined && !namesNoService(request);
    if (holders.length === 0 && isOpen && !candidates.some(isMeant))
      candidates = await operatorsOffering(context, candidates, request.namespace, request);
    possible =
      holders.length > 0 ? holders : preferring(candidates, (operator) => hasKindFor(operator, request));
    // A request that only a catalog can meet says nothing by leaving a flag out.
    const isByName = request.type === undefined && !namesNoService(request);
    candidates = preferring(possible, (operator) => !isByName || hasWhatItNeeds(operator, given));
  }

  candidates = preferring(candidates, hasCatalog, isMeant);
  const [operator, ...tied] = candidates as [Operator, ...Operator[]];
  if (tied.length > 0) throw whichOperator("this could be provisioned by", [operator, ...tied]);
  refuseForeignFlags(operator, "provisioning", request.flags);
  if (wantsCatalog) supported(operator.catalog);

  const others = possible.filter((other) => other !== operator);
  return {
    operator,
    explain(error) {
      if (error instanceof UnknownName) {
        error.advice.push(
          ...others.map(({ id, title }) => ({ say: `If ${title} offers it, add --operator ${id}.` })),
        );
      }
      throw error;
    },
  };
}

function hasKindFor({ provisioning }: Operator, request: InstanceRequest): boolean {
  try {
    supported(provisioning).kindFor(request);
    return true;
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}

function hasWhatItNeeds(operator: Operator, given: string[]): boolean {
  const needed = flagsOf(operator, "provisioning").filter((flag) => flag.needed);
  return needed.length === 0 || needed.some(({ name }) => given.includes(name));
}
