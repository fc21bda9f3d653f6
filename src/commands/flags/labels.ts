import { UsageError } from "../../base/errors.ts";
import { excerpt } from "../../base/words.ts";
import { isLabelKey, isLabelValue } from "../../k8s/labels.ts";
import { emptyValue, repeatedOption } from "./common.ts";

export const labelOption = repeatedOption("--label <key=value>", "A label for it, to find it by with -l");

/** An empty value is refused: every environment whose variable is unset would share it. */
export function readLabels(values: string[]): Record<string, string> {
  const pairs = values
    .flatMap((value) => value.split(","))
    .map((item) => {
      const [, key = "", value = ""] = /^([^=]*)=(.*)$/s.exec(item) ?? [];
      if (!isLabelKey(key) || !isLabelValue(value)) {
        throw new UsageError(`"${excerpt(item)}" is not a label`, {
          advice: [
            {
              say: 'Write KEY=VALUE. Each has up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end.',
            },
          ],
        });
      }
      if (value === "") throw emptyValue(`the label ${key}`);
      return [key, value];
    });
  return Object.fromEntries(pairs);
}
