import { expect, test } from "vitest";

import { during, finish, split, term } from "./terms";

test.each([
  ["", [], ""],
  ["server:a", [], "server:a"],
  ['path:"a b', ['path:"a'], "b"],
  ["server:a  -b ", ["server:a", "-b"], ""],
  ['a tool:"b c" "d e ', ["a", 'tool:"b c"'], '"d e '],
  [`${term("client", 'a "b"')} x"y`, ['client:"a ""b"""'], 'x"y'],
])("%j", (query, chips, draft) => expect(split(query)).toEqual({ chips, draft }));

test("finishing closes a quote", () => expect(finish('a "b c')).toEqual(["a", '"b c"']));

test("a range replaces the one before", () => {
  const [since, until] = [new Date(2027, 0, 2, 9, 30), new Date(2027, 0, 2, 9, 30, 15)];
  expect(during("since:1h word", since.getTime(), until.getTime())).toBe(
    "word since:2027-01-02T09:30 until:2027-01-02T09:30:15 ",
  );
});
