import { expect, test } from "vitest";
import { readLines, readPairs, writeLines, writePairs } from "./lines";

test("adding a line changes no other", () => {
  const args = ["-c", "import a\n\na.serve()", "", '"C:\\new"'];
  expect(readLines(`${writeLines(args)}\n\n-v\n`)).toEqual([...args, "-v"]);
  const pairs = { "prod: errors": "is:failed a=b", KEY: "one\ntwo=2\n", NONE: "" };
  expect(readPairs(`${writePairs(pairs)}\n A = b `)).toEqual({ ...pairs, A: "b" });
});
