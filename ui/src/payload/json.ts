/** A number that JavaScript would round or spell differently. */
export class ExactNumber {
  constructor(readonly text: string) {}
}

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

const EXACT = `exact-${Math.random()}`;
const DEEPEST = 128;

/** Like `JSON.parse`, but no digit is lost. Gives `undefined` for what it cannot show. */
export function parse(text: string): Json | undefined {
  try {
    return JSON.parse(protectNumbers(text), (_, value: Json) =>
      typeof value === "string" && value.startsWith(EXACT)
        ? new ExactNumber(value.slice(EXACT.length))
        : value,
    ) as Json;
  } catch {
    return undefined;
  }
}

/** A loop, because one regular expression for a whole string overflows on megabytes. */
function protectNumbers(text: string): string {
  const token = /\\.|["[\]{}]|-?\d[\d.eE+-]*/g;
  let [inString, depth] = [false, 0];
  return text.replace(token, (found) => {
    if (found === '"') inString = !inString;
    if (inString || found === '"') return found;
    if ("[{".includes(found) && ++depth > DEEPEST) throw new RangeError("too deep");
    if ("]}".includes(found)) depth--;
    return /\d/.test(found) && String(Number(found)) !== found ? `"${EXACT}${found}"` : found;
  });
}

export function asObject(value: Json | undefined): JsonObject | undefined {
  const isObject =
    typeof value === "object" &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof ExactNumber);
  return isObject ? value : undefined;
}

export function pretty(value: Json): string {
  const marked = (_: string, part: unknown): unknown =>
    part instanceof ExactNumber ? EXACT + part.text : part;
  return JSON.stringify(value, marked, 2).replace(new RegExp(`"${EXACT}([^"]*)"`, "g"), "$1");
}
