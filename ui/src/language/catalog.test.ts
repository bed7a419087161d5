// That each key in the source has a translation is checked by tsc.

import { expect, test } from "vitest";

import chinese from "./zh-CN.json";

const SOURCES = Object.values(
  import.meta.glob<string>(
    ["../**/*.{ts,tsx}", "!../**/*.test.ts", "../../../src-tauri/crates/*/src/**/*.rs"],
    { query: "?raw", import: "default", eager: true },
  ),
).join("\n");

const placeholders = (text: string): string => (text.match(/\{\w+\}/g) ?? []).sort().join();

test("each translation has the placeholders of its English", () => {
  const differs = ([english, text]: [string, string]): boolean =>
    placeholders(english) !== placeholders(text);
  expect(Object.entries(chinese).filter(differs)).toEqual([]);
});

test("each translation is used", () => {
  expect(Object.keys(chinese).filter((key) => !SOURCES.includes(JSON.stringify(key)))).toEqual([]);
});

test("what each client leaves off the record is translated", () => {
  const sentences = [...SOURCES.matchAll(/not_covered: "(.+)"/g)].map(([, text]) => text);
  expect(sentences).not.toEqual([]);
  expect(Object.keys(chinese)).toEqual(expect.arrayContaining(sentences));
});
