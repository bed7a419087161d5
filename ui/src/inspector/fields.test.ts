import { expect, test } from "vitest";

import { Json } from "../payload/json";
import { fieldsOf, fill, isValid, write } from "./fields";

const fields = fieldsOf(
  new Json(
    JSON.stringify({
      $defs: { Unit: { enum: ["c", "f"] }, Loop: { $ref: "#/$defs/Loop" } },
      required: ["path"],
      properties: {
        path: { type: "string" },
        note: { type: ["string", "null"] },
        limit: { anyOf: [{ type: "integer" }, { type: "null" }], default: 5 },
        unit: { $ref: "#/$defs/Unit" },
        deep: { type: "boolean" },
        tags: { type: "array" },
        loop: { $ref: "#/$defs/Loop" },
      },
    }),
  ),
);

test("each property gets the field that fits it", () => {
  expect(fields.map(({ kind }) => kind).join()).toBe("text,text,number,choice,choice,json,json");
  expect(write(fields, new Map())).toBe('{\n  "path": ""\n}');
});

test("arguments come back from the form with every digit", () => {
  const text = '{"path":"a\\n\\"b","limit":12345678901234567890,"unit":"f","tags":[1,{"a":2}]}';
  expect(write(fields, fill(fields, text)).replace(/\n *|(?<=:) /g, "")).toBe(text);
});

test("what the form would change stays JSON", () => {
  for (const text of ['{"other":1}', '{"path":1}', '{"note":""}', '{"unit":"k"}', "[]", "{"]) {
    expect(fill(fields, text)).toBeUndefined();
  }
});

test("a field cannot add arguments of its own", () => {
  expect(['1, "path": "x"', "1e3", '"1"'].map((it) => isValid(fields[2], it))).toEqual([
    false,
    true,
    false,
  ]);
});
