import { expect, test } from "vitest";

import { Json } from "./json";

test.each(["123456789012345678901234567890", "1.0", "1e400", "-0", "[ ]", '"a \\"1,0\\" ]\\\\"'])(
  "%s is shown as it was written",
  (value) => {
    expect(new Json(` { "k:" : [${value} ,1.50] } `).pretty()).toBe(
      `{\n  "k:": [\n    ${value},\n    1.50\n  ]\n}`,
    );
  },
);

test("any document reads as JSON.parse reads it", () => {
  let seed = 7;
  const pick = (choices) => choices[(seed = (seed * 48271) % 2147483647) % choices.length];
  const some = (make) => Array.from({ length: pick([0, 1, 2, 3]) }, make);
  const text = () => some(() => pick([...'"\\{}[],:é\n'])).join("");
  const make = (depth) =>
    pick([
      () => pick([null, true, -1.5]),
      text,
      () => (depth ? some(() => make(depth - 1)) : 0),
      () => (depth ? Object.fromEntries(some(() => [text(), make(depth - 1)])) : 0),
    ])();
  for (let round = 0; round < 500; round++) {
    const value = make(4);
    const json = new Json(JSON.stringify(value, null, pick([0, 1])));
    expect(json.pretty()).toBe(JSON.stringify(value, null, 2));
  }
});

test("no depth is too deep, and text that only starts like JSON is text", () => {
  expect(new Json("[".repeat(50_000) + "]".repeat(50_000)).pretty()).toContain("[[[");
  expect(Json.within("[info] ready")).toBeUndefined();
});
