// Gives QuickJS a console and timers. Values print much as Node prints them.
(function (print, warn, sleep) {
  const DEEPEST = 2;

  function inspect(value, within = []) {
    if (typeof value === "string") {
      const escaped = JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"');
      return value.includes("'") ? JSON.stringify(value) : `'${escaped}'`;
    }
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") {
      return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
    }
    if (Object.is(value, -0)) return "-0";
    if (value === null || typeof value !== "object" || value instanceof RegExp) return String(value);
    if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
    if (value instanceof Error) return `${value}\n${value.stack}`.trimEnd();
    if (within.includes(value)) return "[Circular]";

    const kind = value.constructor?.name ?? "Object";
    if (within.length > DEEPEST) return `[${kind}]`;
    const inner = (part) => inspect(part, [...within, value]);
    const enclose = (open, parts, close) =>
      parts.length ? `${open} ${parts.join(", ")} ${close}` : open + close;
    if (Array.isArray(value)) return enclose("[", Array.from(value, inner), "]");
    if (value instanceof Set) return enclose(`Set(${value.size}) {`, [...value].map(inner), "}");
    if (value instanceof Map) {
      const pairs = [...value].map((pair) => pair.map(inner).join(" => "));
      return enclose(`Map(${value.size}) {`, pairs, "}");
    }
    if (ArrayBuffer.isView(value) && "length" in value) {
      return enclose(`${kind}(${value.length}) [`, Array.from(value, inner), "]");
    }
    const key = (name) => (/^[A-Za-z_]\w*$/.test(name) ? name : inspect(name));
    const fields = Object.entries(value).map(([name, field]) => `${key(name)}: ${inner(field)}`);
    return enclose(kind === "Object" ? "{" : `${kind} {`, fields, "}");
  }

  const show = (value) => (typeof value === "string" ? value : inspect(value));
  const CONVERSIONS = { s: show, d: Number, i: parseInt, f: parseFloat, j: JSON.stringify };

  function format(...values) {
    if (typeof values[0] === "string" && values.length > 1) {
      const convert = (mark, letter) => {
        if (letter === "%") return "%";
        return values.length > 1 ? (CONVERSIONS[letter] ?? inspect)(values.splice(1, 1)[0]) : mark;
      };
      values[0] = values[0].replace(/%([sdifjoO%])/g, convert);
    }
    return values.map(show).join(" ").toWellFormed();
  }

  const log = (...values) => print(format(...values));
  const error = (...values) => warn(format(...values));
  const assert = (holds, ...values) => holds || error("Assertion failed", ...values);
  globalThis.console = { log, info: log, debug: log, dir: log, table: log, error, warn: error, assert };

  const timers = new Map();
  // By the millisecond. One that was cleared stays until its turn.
  const waiting = new Map();
  // Those of the earliest millisecond, the next one last.
  let ready = [];
  let lastId = 0;
  function enqueue(timer) {
    if (!waiting.has(timer.due)) waiting.set(timer.due, []);
    waiting.get(timer.due).push(timer);
  }
  function dequeue() {
    if (ready.length === 0) {
      const due = [...waiting.keys()].reduce((a, b) => Math.min(a, b));
      ready = waiting.get(due).reverse();
      waiting.delete(due);
    }
    return ready.pop();
  }
  const schedule =
    (repeats) =>
    (callback, delay, ...args) => {
      const wait = Math.max(1, Math.trunc(delay) || 0);
      timers.set(++lastId, () => callback(...args));
      enqueue({ id: lastId, due: Date.now() + wait, wait, repeats });
      return lastId;
    };
  globalThis.setTimeout = schedule(false);
  globalThis.setInterval = schedule(true);
  globalThis.clearTimeout = globalThis.clearInterval = (id) => void timers.delete(id);

  return {
    describe: (thrown) => format("Uncaught", thrown),
    runNextTimer() {
      if (timers.size === 0) return false;
      const timer = dequeue();
      const run = timers.get(timer.id);
      if (!run) return true;
      sleep(timer.due - Date.now());
      if (timer.repeats) enqueue({ ...timer, due: timer.due + timer.wait });
      else timers.delete(timer.id);
      run();
      return true;
    },
  };
});
