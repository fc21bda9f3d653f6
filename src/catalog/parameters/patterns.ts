// Brokers write patterns for the engines of Go, Java, Ruby and Python.

/** A POSIX class, or an intersection of classes. JavaScript compiles both, and means something else. */
const foreignClass = /\[:\^?[a-z]+:\]|&&/;
const commonEscape = /\\(?:[dDwWsSbBfnrtv\W_]|x[\da-fA-F]{2}|u[\da-fA-F]{4})/g;
/** Outside Unicode mode, JavaScript reads `\A`, `\p{Alnum}`, `{,3}`, `[]a]` and `[a[b]]` in a way of its own. */
const foreignSyntax = /\\|\{,|\[\^?\]|\[[^[\]]*\[/;

function compile(pattern: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return undefined;
  }
}

/** Undefined when JavaScript may not read the pattern as its author meant it. */
export function compilePattern(pattern: string): RegExp | undefined {
  if (foreignClass.test(pattern)) return undefined;
  // Unicode mode also refuses what all engines agree on, such as `\_` and `[\w-.]`.
  const isCommon = !foreignSyntax.test(pattern.replace(commonEscape, "e"));
  return compile(pattern, "u") ?? (isCommon ? compile(pattern, "") : undefined);
}
