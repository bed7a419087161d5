import { QUERY_KEYS } from "../hub/types";

const UNCLOSED = `-?(?:(?:${QUERY_KEYS.join("|")}):)?"(?:[^"]|"")*`;
/** Where the hub ends a term. What a term means is left to it. */
const TERM = new RegExp(`${UNCLOSED}(?:"|$)|\\S+`, "g");

interface Typed {
  chips: string[];
  /** The term that no space has ended yet. */
  draft: string;
}

export function split(query: string): Typed {
  const chips = [...(query.match(TERM) ?? [])];
  const last = chips.at(-1);
  return last && query.endsWith(last)
    ? { chips: chips.slice(0, -1), draft: last }
    : { chips, draft: "" };
}

export const join = (chips: string[], draft = ""): string =>
  chips.map((chip) => `${chip} `).join("") + draft;

/** Every term, as chips. */
export function finish(query: string): string[] {
  const { chips, draft } = split(query);
  const isUnclosed = new RegExp(`^${UNCLOSED}$`).test(draft);
  return draft ? [...chips, isUnclosed ? `${draft}"` : draft] : chips;
}

export const term = (key: string, value: string): string =>
  /^"|\s/.test(value) ? `${key}:"${value.replaceAll('"', '""')}"` : `${key}:${value}`;

/** The query with its times replaced by these, which are milliseconds since 1970. */
export function during(query: string, since: number, until: number): string {
  const others = finish(query).filter((chip) => !/^(since|until):/.test(chip));
  return join([...others, `since:${timeText(since)}`, `until:${timeText(until)}`]);
}

/** Local time, except in the hour that a clock change repeats. */
export function timeText(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  const local = shifted.toISOString().replace(/(:00)?\.000Z$|Z$/, "");
  return new Date(local).getTime() === time ? local : new Date(time).toISOString();
}
