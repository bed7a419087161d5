import { createContext } from "react";

/** Matches the words that the filter searches for, if there are any. */
export const Searched = createContext<RegExp | undefined>(undefined);

export type Span = [start: number, end: number];

export const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

export function patternOf(words: string[]): RegExp | undefined {
  const literals = [...words].sort((a, b) => b.length - a.length).map(literal);
  return words.length > 0 ? new RegExp(literals.join("|"), "giu") : undefined;
}

export function matches(text: string, pattern: RegExp | undefined): Span[] {
  const found = pattern ? [...text.matchAll(pattern)] : [];
  return found.map((match) => [match.index, match.index + match[0].length]);
}
