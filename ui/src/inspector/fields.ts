// Between a JSON schema, the fields of a form, and the arguments as JSON text.

import { Json } from "../payload/json";

export interface FormField {
  name: string;
  kind: "text" | "number" | "choice" | "json";
  isRequired: boolean;
  about?: string;
  /** As JSON text, like `fallback`. */
  choices: string[];
  /** What the server takes if it is left out. */
  fallback?: string;
}

/** What each field holds: a text as it is, and anything else as JSON text. */
export type Typed = ReadonlyMap<string, string>;

const MOST_HOPS = 8;

/** Follows local references, and looks past an alternative that only allows null. */
function resolve(root: Json, start: Json): Json[] {
  const layers = [start];
  for (let schema = start; layers.length < MOST_HOPS; layers.push(schema)) {
    const reference = schema.at("$ref")?.string;
    const alternatives = (schema.at("anyOf") ?? schema.at("oneOf") ?? schema.at("allOf"))?.items;
    const others = alternatives?.filter((it) => it.at("type")?.string !== "null");
    const next = reference?.startsWith("#/")
      ? root.at(...reference.slice(2).split("/"))
      : others?.length === 1 && others[0];
    if (!next) break;
    schema = next;
  }
  return layers;
}

export function fieldsOf(schema: Json | undefined): FormField[] {
  if (!schema) return [];
  const required = schema.at("required")?.items.map((name) => name.string);
  return (schema.at("properties")?.entries ?? []).map(([name, property]) => {
    const layers = resolve(schema, property);
    const get = (key: string): Json | undefined => layers.map((it) => it.at(key)).find(Boolean);
    const declared = get("type");
    const types = (declared?.isArray ? declared.items : [declared]).map((it) => it?.string);
    const type = types.filter((it) => it !== "null").join();
    const listed = get("enum")?.items.map((it) => it.text);
    const choices = listed ?? (type === "boolean" ? ["true", "false"] : []);
    const kinds: Record<string, FormField["kind"]> = {
      string: "text",
      number: "number",
      integer: "number",
    };
    return {
      name,
      kind: choices.length > 0 ? "choice" : Object.hasOwn(kinds, type) ? kinds[type] : "json",
      isRequired: required?.includes(name) ?? false,
      about: get("description")?.string,
      choices,
      fallback: get("default")?.text,
    } as FormField;
  });
}

/** A prompt's arguments are all texts. */
export function fieldsOfPrompt(prompt: Json | undefined): FormField[] {
  return (prompt?.at("arguments")?.items ?? []).map((argument) => ({
    name: argument.at("name")?.string ?? "",
    kind: "text",
    isRequired: argument.at("required")?.text === "true",
    about: argument.at("description")?.string,
    choices: [],
  }));
}

/** Gives nothing unless the form can hold all that `text` says. */
export function fill(fields: FormField[], text: string): Typed | undefined {
  const object = Json.within(text);
  if (!object?.isObject) return undefined;
  const typed = new Map<string, string>();
  for (const [name, value] of object.entries) {
    const field = fields.find((it) => it.name === name);
    const held = field?.kind === "text" ? value.string : value.pretty();
    // An empty field leaves its argument out, and a browser's field drops carriage returns.
    const fits = held === "" ? field?.isRequired : !held?.includes("\r");
    if (!field || held === undefined || !fits) return undefined;
    if (field.kind === "choice" && !field.choices.includes(held)) return undefined;
    typed.set(name, held);
  }
  return typed;
}

export function isValid({ kind }: FormField, held = ""): boolean {
  if (kind === "text" || held.trim() === "") return true;
  try {
    return typeof JSON.parse(held) === "number" || kind !== "number";
  } catch {
    return false;
  }
}

/** No digit is lost, since numbers stay as they were typed. */
export function write(fields: FormField[], typed: Typed): string {
  const lines = fields.flatMap(({ name, kind, isRequired }) => {
    const held = typed.get(name) ?? "";
    const value = kind === "text" ? (held || isRequired) && JSON.stringify(held) : held.trim();
    return value ? [`  ${JSON.stringify(name)}: ${value.replaceAll("\n", "\n  ")}`] : [];
  });
  return lines.length > 0 ? `{\n${lines.join(",\n")}\n}` : "{}";
}
