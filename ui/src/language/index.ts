// The language of the window. English text is the key to any other, as in the tray.

import { createElement, Fragment, type ReactElement, type ReactNode } from "react";

import chinese from "./zh-CN.json";

declare global {
  /** The app sets it before the page loads, so constants can be translated too. */
  var LANGUAGE: "en" | "zh-CN" | undefined;
}

/** Text that has a translation. Any other fails to compile. */
export type English = keyof typeof chinese;
type Values<Value = string | number> = Record<string, Value>;

export const TAG: string = globalThis.LANGUAGE ?? "en";
export const IS_CHINESE: boolean = TAG === "zh-CN";
/** For dates and numbers. English leaves them to the system's region. */
export const LOCALE: string | undefined = IS_CHINESE ? TAG : undefined;

/** For the hub's fixed sentences; an unknown one stays English. Never for a server's or user's. */
export const fromHub = (text: string): string =>
  IS_CHINESE && Object.hasOwn(chinese, text) ? chinese[text as English] : text;

/** In one pass, so that no value is read as a placeholder. */
function fill<Value>(english: English, values: Values<Value>): (Value | string | undefined)[] {
  const parts = fromHub(english).split(/\{(\w+)\}/);
  return parts.map((part, index) => (index % 2 ? values[part] : part));
}

export const t = (english: English, values: Values = {}): string => fill(english, values).join("");

/** For a sentence with elements in it. */
export const rich = (english: English, values: Values<ReactNode>): ReactElement =>
  createElement(Fragment, null, ...fill(english, values));

export const numeral = (number: number): string => number.toLocaleString(LOCALE);

export const counted = (count: number, one: English, many: English, values: Values = {}): string =>
  t(count === 1 ? one : many, { ...values, count: numeral(count) });

export const listed = (items: string[]): string => items.join(IS_CHINESE ? "、" : ", ");
