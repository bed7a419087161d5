/** Deeper parts stay on one line. */
const DEEPEST_INDENT = 16;

/** Valid JSON, read a level at a time: megabytes open at once, and no digit or key is lost. */
export class Json {
  readonly text: string;
  private parts?: [string, Json][];

  constructor(text: string) {
    this.text = text.trim();
  }

  /** Gives `undefined` unless `text` is a JSON object or array. */
  static within(text: string): Json | undefined {
    try {
      return /^\s*[[{]/.test(text) && JSON.parse(text) ? new Json(text) : undefined;
    } catch {
      return undefined;
    }
  }

  get isObject(): boolean {
    return this.text.startsWith("{");
  }

  get isArray(): boolean {
    return this.text.startsWith("[");
  }

  get string(): string | undefined {
    return this.text.startsWith('"') ? (JSON.parse(this.text) as string) : undefined;
  }

  /** An object's fields or an array's items. Anything else has none. */
  get entries(): [string, Json][] {
    return (this.parts ??= this.isObject || this.isArray ? split(this.text) : []);
  }

  get items(): Json[] {
    return this.isArray ? this.entries.map(([, item]) => item) : [];
  }

  at(...path: string[]): Json | undefined {
    const step = (json: Json | undefined, key: string): Json | undefined =>
      json?.entries.find(([name]) => name === key)?.[1];
    return path.reduce(step, this);
  }

  pretty(depth = 0): string {
    if (this.entries.length === 0 || depth === DEEPEST_INDENT) return this.text;
    const indent = "\n" + "  ".repeat(depth);
    const lines = this.entries.map(
      ([key, value]) =>
        `${indent}  ${this.isObject ? `${JSON.stringify(key)}: ` : ""}${value.pretty(depth + 1)}`,
    );
    return `${this.text[0]}${lines.join(",")}${indent}${this.text.at(-1)}`;
  }
}

function split(text: string): [string, Json][] {
  const parts: [string, Json][] = [];
  let [depth, start, key] = [0, 1, undefined as string | undefined];
  for (let at = 1; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at);
    else if (character === "{" || character === "[") depth++;
    else if (depth > 0) depth -= Number(character === "}" || character === "]");
    else if (character === ":") [key, start] = [new Json(text.slice(start, at)).string, at + 1];
    else if (character === "," || at === text.length - 1) {
      const value = new Json(text.slice(start, at));
      if (value.text) parts.push([key ?? String(parts.length), value]);
      start = at + 1;
    }
  }
  return parts;
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
