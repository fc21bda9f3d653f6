import type { Advice } from "../base/advice.ts";
import { UsageError } from "../base/errors.ts";
import { briefListOf, count } from "../base/words.ts";
import type { Diagnosis } from "../engine/diagnose.ts";
import { inScope } from "../engine/locate.ts";
import { isTerminating, nameOf, namespaceOf, uidOf } from "../k8s/objects.ts";
import { foreignFinalizers } from "../operators/interface/kinds.ts";
import { labelFor } from "../operators/shared/naming.ts";
import { renderDetails } from "../render/details.ts";
import type { Io } from "../terminal/io.ts";
import { type DoctorRequest, doctor } from "../usecases/doctor/doctor.ts";
import type { Finding } from "../usecases/doctor/findings.ts";
import { AlreadyReported } from "./cli/already-reported.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import { allNamespacesOption, olderThanOption, type ScopeFlag, scopeOption } from "./flags/common.ts";
import { parseTargets, refuseNameEverywhere } from "./flags/targets.ts";
import { adviceAsData } from "./views/advice.ts";
import { findingLines } from "./views/findings.ts";
import { type OutputFlags, outputOption, printData } from "./views/print.ts";

interface Flags extends OutputFlags {
  allNamespaces: boolean;
  olderThan: number;
  scope: ScopeFlag;
}

export const doctorCommand: CommandSpec = {
  name: "doctor",
  summary: "Explain what is stuck or failed, and what helps",
  description:
    "Follow each stuck or failed object to its root cause, and name the gentlest command that helps. It changes nothing, and exits 1 when it finds a problem.",
  operands: "[kind/name...]",
  options: () => [allNamespacesOption, olderThanOption(), scopeOption("all"), outputOption],
  examples: [
    ["Why does this namespace stay Terminating?", "doctor -n shop"],
    ["One object", "doctor instance/db"],
    ["The whole cluster, for a monitor", "doctor -A -o json"],
  ],
  async run(context, args: string[], flags: Flags) {
    const { io } = context;
    const request = await toRequest(context, args, flags);
    const { examined, notExamined, findings, terminatingNamespaces } = await doctor(
      await context.useCase(),
      request,
    );
    const problems = findings.filter(({ severity }) => severity === "problem");
    const names = problems.flatMap(({ affected }) => affected.map(({ resource }) => labelFor(resource)));
    const data = {
      examined,
      notExamined: notExamined.length > 0 ? notExamined : undefined,
      findings: findings.map((finding) => asData(io, finding)),
    };
    if (!(await printData(context, flags, data, names))) {
      const caveat = notExamined.length > 0 ? `, but ${briefListOf(notExamined)} could not be examined` : "";
      const verdict = `${problems.length === 0 ? "No problems" : count(problems.length, "problem")} found in ${count(examined, "object")}${caveat}.`;
      const sections = findings.map((finding) => ({
        lines: findingLines(io, finding, { terminatingNamespaces }),
      }));
      io.printRendered(await renderDetails([...sections, { lines: [verdict] }], io.stdout));
    }
    if (problems.length > 0) throw new AlreadyReported();
  },
};

async function toRequest(context: Context, args: string[], flags: Flags): Promise<DoctorRequest> {
  refuseNameEverywhere(args, flags);
  const [, namedNamespace] = /^(?:ns|namespaces?)[/ ]([^ ]+)$/.exec(args.join(" ")) ?? [];
  const [target, ...more] = namedNamespace === undefined ? parseTargets(args, "instance") : [];
  if (more.length > 0)
    throw new UsageError("doctor takes one object", {
      advice: [{ say: "Leave out the names to examine the namespace." }],
    });
  const namespace = flags.allNamespaces
    ? undefined
    : (namedNamespace ?? (await context.session()).cluster.namespace);
  return {
    target: target && { ...target, accepts: inScope(flags.scope) },
    namespace,
    stuckAfter: flags.olderThan,
    isOperatorChosen: context.globals().operator !== undefined,
  };
}

/** The shape that scripts read; docs/runbook.md describes it. */
function asData(io: Io, finding: Finding): object {
  const { severity, code, summary, words, advice, lastResorts = [], age, affected } = finding;
  const step = (each: Advice): object => adviceAsData(io, each);
  const [lastResort, ...more] = lastResorts.map(step);
  return {
    severity,
    code,
    summary,
    ageSeconds: age === undefined ? undefined : seconds(age),
    messages: words,
    advice: advice.map(step),
    lastResort,
    moreLastResorts: more.length > 0 ? more : undefined,
    objects: affected.map(linkAsData),
  };
}

function linkAsData({ resource, status, cause, age, waitsFor }: Diagnosis): object {
  const { operator, kind, object } = resource;
  return {
    operator: operator.id,
    kind: kind.kind,
    namespace: namespaceOf(object),
    name: nameOf(object),
    uid: uidOf(object),
    terminating: isTerminating(object),
    ageSeconds: seconds(age),
    reason: status.reason,
    code: cause?.code,
    message: cause?.words,
    foreignFinalizers: foreignFinalizers(resource),
    waitsFor: waitsFor.map(linkAsData),
  };
}

function seconds(milliseconds: number): number {
  return Math.max(0, Math.floor(milliseconds / 1000));
}
