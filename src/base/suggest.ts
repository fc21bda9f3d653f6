import { distance } from "fastest-levenshtein";
import type { Advice } from "./advice.ts";
import { compareText, listOf } from "./words.ts";

const mostSuggestions = 3;
const longestName = 253;

/** The few candidates that a mistyped or half-typed name may have meant, best first. */
export function nearMatches(name: string, candidates: Iterable<string>): string[] {
  if (name === "" || name.length > longestName) return [];
  const typed = name.toLowerCase();
  const tolerance = typed.length < 3 ? 1 : Math.min(3, Math.max(2, Math.floor(typed.length / 4)));
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, edits: distance(typed, candidate.toLowerCase()) }))
    .filter(({ candidate, edits }) => {
      const isTypo = edits <= tolerance && edits < Math.max(typed.length, candidate.length);
      return isTypo || (typed.length >= 3 && candidate.toLowerCase().includes(typed));
    })
    .sort((a, b) => a.edits - b.edits || compareText(a.candidate, b.candidate))
    .slice(0, mostSuggestions)
    .map(({ candidate }) => candidate);
}

/** "Did you mean …?", or no advice when nothing is near. */
export function didYouMean(name: string, candidates: Iterable<string>): Advice[] {
  const matches = nearMatches(name, candidates).map((match) => `"${match}"`);
  return matches.length === 0 ? [] : [{ say: `Did you mean ${listOf(matches, "or")}?` }];
}
