// Lists and tables of settings, as people type them: one to a line.

/** What stands for the two things that a line cannot hold. */
const [BREAK, EMPTY] = ["⏎", '""'];

const write = (value: string): string => value.replaceAll("\n", BREAK) || EMPTY;
const read = (line: string): string => (line === EMPTY ? "" : line.replaceAll(BREAK, "\n"));

export const writeLines = (values: string[]): string => values.map(write).join("\n");

export const readLines = (text: string): string[] =>
  text
    .split("\n")
    .filter((line) => line.trim() !== "")
    .map(read);

export const writePairs = (pairs: Partial<Record<string, string>>): string =>
  writeLines(Object.entries(pairs).map(([name, value]) => `${name}=${value}`));

export function readPairs(text: string, separator = /=/): Record<string, string> {
  const split = (line: string): [string, string] => {
    const [name = ""] = line.split(separator, 1);
    return [name.trim(), line.slice(name.length + 1).replace(/^[ \t]+|[ \t]+$/g, "")];
  };
  return Object.fromEntries(readLines(text).map(split));
}
