import { type Advice, svcat } from "../base/advice.ts";
import { argumentsOf, type Damage, type Entry } from "./entries.ts";

const flagsThatClear: Record<Damage["setting"], string[]> = {
  type: ["--clear", "type"],
  aliases: ["--clear", "alias"],
  provisionParameters: ["--clear", "provision-params"],
  bindParameters: ["--clear", "bind-params"],
  secretTransforms: ["--clear", "secret-transform"],
  cost: ["--clear", "cost"],
  suggested: ["--suggested=false"],
  default: ["--default=false"],
};

/** For a stored setting that cannot be read. */
export function clearSetting(entry: Entry, setting: Damage["setting"]): Advice {
  return {
    say: "An admin can remove it, and then store it again:",
    run: svcat("set", entry.noun, ...argumentsOf(entry), ...flagsThatClear[setting]),
  };
}
