import { LOCALE, t } from "../language";

/** What clients call themselves, where that is not what people call them. */
const CLIENT_NAMES = new Map([
  ["claude-ai", "Claude Desktop"],
  ["claude-code", "Claude Code"],
  ["codex-mcp-client", "Codex"],
  ["mcp-tray", "MCP Tray"],
]);

/** A format takes milliseconds to make, so each waits for its first use. */
function dates(options: Intl.DateTimeFormatOptions): (date: Date) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (date) =>
    (format ??= new Intl.DateTimeFormat(LOCALE, { ...options, hourCycle: "h23" })).format(date);
}

const clock = dates({ timeStyle: "medium" });
const day = dates({ month: "numeric", day: "numeric", hour: "2-digit", minute: "2-digit" });
const whole = dates({ dateStyle: "medium", timeStyle: "medium" });

export const clientName = (name: string): string => CLIENT_NAMES.get(name) ?? name;

export function duration(ms: number | null): string {
  if (ms === null) return "";
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function age(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return t("{seconds} s", { seconds: Math.max(0, Math.floor(ms / 1000)) });
  return minutes < 60
    ? t("{minutes} min", { minutes })
    : t("{hours} h {minutes} min", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
}

/** The time of day for today, and with its date for any other day. */
export function moment(time: string): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? clock : day)(date);
}

export const commandLine = (words: string[]): string =>
  words.map((word) => (/^$|\s/.test(word) ? `'${word}'` : word)).join(" ");

export const dateAndTime = (time: string | number): string => whole(new Date(time));

export function bytes(size: number | null): string {
  if (size === null) return "";
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, size)) / 3));
  const amount = size / 1000 ** unit;
  return `${amount.toFixed(unit > 0 && amount < 10 ? 1 : 0)} ${["B", "KB", "MB", "GB"][unit]}`;
}
