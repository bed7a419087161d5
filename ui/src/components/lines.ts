// Lists and tables of settings, as people type them: one to a line.

export const readLines = (text: string): string[] =>
  text.split("\n").filter((line) => line.trim() !== "");

export const writePairs = (pairs: Partial<Record<string, string>>): string =>
  Object.entries(pairs)
    .map(([name, value]) => `${name}=${value}`)
    .join("\n");

/** READMEs write headers with a colon. */
export function readPairs(text: string): Record<string, string> {
  const split = (line: string): [string, string] => {
    const [, name = "", value = ""] = /^([^=:]*)[=:]?(.*)$/s.exec(line) ?? [];
    return [name.trim(), value.trim()];
  };
  return Object.fromEntries(readLines(text).map(split));
}
