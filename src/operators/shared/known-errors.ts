import type { Cause } from "../interface/diagnosis.ts";

/** For an operator that gives many errors one reason: a sign in its message, the cause, and the remedy. */
export type KnownError = [sign: RegExp, summary: string, remedy: string];

/** The signs come early in a message, which may be of any length. */
const searched = 2000;

/** The cause, made more exact by the first row that fits its words. Its code and its commands stay. */
export function refined(cause: Cause, known: KnownError[]): Cause {
  const words = cause.words?.slice(0, searched) ?? "";
  const [, summary, say] = known.find(([sign]) => sign.test(words)) ?? [];
  if (summary === undefined || say === undefined) return cause;
  return { ...cause, summary, advice: [{ say }, ...cause.advice.filter(({ run }) => run !== undefined)] };
}

/** How Go reports a server that it cannot reach. */
export function networkErrors(server: string): KnownError[] {
  return [
    [
      /x509: |tls: failed/,
      `the operator does not trust the certificate of ${server}`,
      "Renew that certificate, or give the operator the authority that signed it.",
    ],
    [
      /dial tcp|i\/o timeout|context deadline exceeded|Client\.Timeout/,
      `the operator cannot reach ${server}`,
      `Check that ${server} is up, and that the operator's pod may reach its address.`,
    ],
  ];
}

export const parameterRules =
  "Each Secret in parametersFrom must exist and hold a JSON object under its key, and no parameter may be given twice.";
