/** Computes the value of each key once. */
export function memoize<V, K = void>(compute: (key: K) => V): (key: K) => V {
  const values = new Map<K, V>();
  return (key) => {
    if (!values.has(key)) values.set(key, compute(key));
    return values.get(key) as V;
  };
}

/** For arguments that are plain data, and alike when their JSON is. */
export function memoizeByValue<V, A extends unknown[]>(compute: (...given: A) => V): (...given: A) => V {
  const values = new Map<string, V>();
  return (...given) => {
    const key = JSON.stringify(given);
    if (!values.has(key)) values.set(key, compute(...given));
    return values.get(key) as V;
  };
}
