import { expect, test } from "vitest";

import { parse, pretty } from "./json";

test.each(["123456789012345678901234567890", "1.0", "1e400", "-0", "7", '"a \\"1.0\\" \\\\"'])(
  "%s is shown as it was written",
  (value) => {
    expect(pretty(parse(`{"k":[${value},1.50]}`))).toBe(
      `{\n  "k": [\n    ${value},\n    1.50\n  ]\n}`,
    );
  },
);

test("what is not JSON, or too deep to show, gives nothing", () => {
  expect(parse("hello")).toBeUndefined();
  expect(parse("[".repeat(129) + "]".repeat(129))).toBeUndefined();
  expect(parse("[".repeat(128) + "]".repeat(128))).toBeDefined();
});
