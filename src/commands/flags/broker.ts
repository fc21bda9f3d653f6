// The settings of a broker, which `register` and `update broker` share.

import { Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { checkObjectName } from "../../k8s/names.ts";
import type { BrokerSettings } from "../../operators/interface/brokers.ts";
import { readCertificates } from "../../usecases/catalog/broker-ca.ts";
import { booleanOption, durationOption, invalidValue, listOption } from "./common.ts";

export interface BrokerFlags extends Omit<BrokerSettings, "auth" | "certificates"> {
  basicSecret?: string;
  bearerSecret?: string;
  ca?: string;
}

export function brokerOptions(): Option[] {
  return [
    new Option("--basic-secret <name>", "A Secret in the namespace, with a username and a password"),
    new Option("--bearer-secret <name>", "A Secret in the namespace, with a token"),
    new Option("--ca <file>", "The PEM certificates to check the broker's against"),
    booleanOption("--skip-tls", "Do not check the broker's certificate"),
    listOption("--class-restrictions <rule>", "Offer only such classes: spec.externalName in (a,b)"),
    listOption("--plan-restrictions <rule>", "Offer only such plans: spec.free=true"),
    relistBehaviorOption(),
    durationOption("--relist-duration <duration>", "How often to fetch the catalog again"),
  ];
}

function relistBehaviorOption(): Option {
  const option = new Option(
    "--relist-behavior <when>",
    "When to fetch the catalog again: duration (at intervals) or manual",
  );
  return option.argParser((text) => {
    const behavior = text.toLowerCase();
    if (behavior !== "duration" && behavior !== "manual")
      throw invalidValue(option, text, "duration or manual");
    return behavior;
  });
}

export async function readBrokerFlags(flags: BrokerFlags): Promise<BrokerSettings> {
  const { basicSecret, bearerSecret, ca, skipTls, relistBehavior, relistDuration } = flags;
  if (flags.url !== undefined) checkUrl(flags.url);
  const clashes: [boolean, string][] = [
    [basicSecret !== undefined && bearerSecret !== undefined, "--basic-secret and --bearer-secret"],
    [ca !== undefined && skipTls === true, "--ca and --skip-tls"],
    [
      relistDuration !== undefined && relistBehavior === "manual",
      "--relist-duration and --relist-behavior manual",
    ],
  ];
  for (const [isClash, pair] of clashes) {
    if (isClash)
      throw new UsageError(`${pair} cannot be used together`, { advice: [{ say: "Keep one of them." }] });
  }
  if (relistDuration !== undefined && relistDuration < 1) {
    throw new UsageError("--relist-duration must be more than zero", {
      advice: [{ say: "To fetch the catalog only on request, use --relist-behavior manual." }],
    });
  }
  const secret = basicSecret ?? bearerSecret;
  if (secret !== undefined) checkObjectName(secret, "Secret");
  return {
    url: flags.url,
    auth: secret === undefined ? undefined : { method: basicSecret ? "basic" : "bearer", secret },
    certificates: ca === undefined ? undefined : await readCertificates(ca),
    skipTls,
    classRestrictions: rulesIn(flags.classRestrictions),
    planRestrictions: rulesIn(flags.planRestrictions),
    relistBehavior,
    relistDuration,
  };
}

/** The address is left out of these messages: it may hold a password. */
function checkUrl(text: string): void {
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(text) || !URL.canParse(text)) {
    throw new UsageError("--url is not an http or https address", {
      advice: [{ say: "Write it like https://broker.example.com." }],
    });
  }
  const { username, password } = new URL(text);
  if (username !== "" || password !== "") {
    throw new UsageError("--url holds credentials, which everyone who may list brokers would see", {
      advice: [{ say: "Put them in a Secret with the keys username and password, and use --basic-secret." }],
    });
  }
}

/** The flag is split at every comma, and those inside `in (a,b)` belong to one rule. */
function rulesIn(items: string[]): string[] {
  const rules: string[] = [];
  const isOpen = (rule = ""): boolean => rule.lastIndexOf("(") > rule.lastIndexOf(")");
  for (const item of items) rules.push(isOpen(rules.at(-1)) ? `${rules.pop()},${item}` : item);
  if (isOpen(rules.at(-1))) {
    throw new UsageError(`the restriction "${rules.at(-1)}" has no closing parenthesis`, {
      advice: [{ say: "Write it like 'spec.externalName in (a,b)', in quotes." }],
    });
  }
  return rules.map((rule) => rule.trim()).filter(Boolean);
}
