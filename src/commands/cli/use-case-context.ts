import { isAbsolute, join } from "node:path";
import { discoverAll } from "../../engine/discover-kinds.ts";
import { createLedger, defaultLedgerNamespace } from "../../engine/ledger/ledger.ts";
import { requireInstalled } from "../../engine/locate.ts";
import { checkNamespaceName } from "../../k8s/names.ts";
import type { Operator } from "../../operators/operator.ts";
import { operators as registered } from "../../operators/registry.ts";
import type { UseCaseContext } from "../../usecases/context.ts";
import { chosenOperators } from "../flags/targets.ts";
import type { Context } from "./context.ts";
import { userInterface } from "./user-interface.ts";

export async function useCaseContext(context: Context, yes = false): Promise<UseCaseContext> {
  const namespace = ledgerNamespaceOf(context);
  const session = await context.session();
  const directory = join(await stateHomeOf(context), "kubectl-svcat", "ledger");
  const operators = await reachedOperators(context);
  const allOperators = registered.map((one) => operators.find(({ id }) => id === one.id) ?? one);
  return {
    ...session,
    operators,
    allOperators,
    wantsAllOperators: context.globals().operator === "all",
    ledger: createLedger(session, {
      namespace,
      directory,
      kinds: allOperators.flatMap(({ kinds }) => kinds),
    }),
    ui: userInterface(context, yes),
  };
}

/** Whatever acts on every kind reaches discovered ones only under `--operator`, as promise 14 says. */
export async function reachedOperators(context: Context): Promise<Operator[]> {
  const chosen = chosenOperators(context);
  if (context.globals().operator === undefined || !chosen.some(({ matcher }) => matcher)) return chosen;
  const session = await context.session();
  const operators = await discoverAll(session, chosen);
  if (operators.every(({ kinds }) => kinds.length === 0)) await requireInstalled(session, operators);
  return operators;
}

export function ledgerNamespaceOf({ globals, env }: Context): string {
  const namespace = globals().ledgerNamespace || env.SVCAT_LEDGER_NAMESPACE || defaultLedgerNamespace;
  checkNamespaceName(namespace);
  return namespace;
}

/** The XDG rules say to ignore a relative path. */
async function stateHomeOf({ env }: Context): Promise<string> {
  if (env.XDG_STATE_HOME && isAbsolute(env.XDG_STATE_HOME)) return env.XDG_STATE_HOME;
  return join(env.HOME || (await import("node:os")).homedir(), ".local", "state");
}
