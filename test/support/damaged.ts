import fc from "fast-check";

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 1 }),
  fc.constantFrom("", "\ud800", "\u001b[2J", "constructor", -1),
);

/** Mostly of the right shape, with any field missing or of another type. */
export function damaged(shape) {
  if (shape instanceof fc.Arbitrary) return fc.oneof({ arbitrary: shape, weight: 8 }, junk);
  if (Array.isArray(shape)) return damaged(fc.array(damaged(shape[0]), { maxLength: 3 }));
  const fields = Object.entries(shape).map(([key, field]) => [
    key,
    fc.option(damaged(field), { nil: undefined, freq: 8 }),
  ]);
  return damaged(fc.record(Object.fromEntries(fields)));
}
