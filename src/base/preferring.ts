/** Narrows the items by each test in turn, and skips a test that none of them passes. */
export function preferring<T>(items: T[], ...tests: ((item: T) => boolean)[]): T[] {
  return tests.reduce((kept, test) => (kept.some(test) ? kept.filter(test) : kept), items);
}
