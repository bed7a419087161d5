import type { SettingRow } from "./Setting";

export const LOG: SettingRow[] = [
  { key: "log.keep_days", label: "Days to keep calls", hint: "90" },
  {
    key: "log.keep_mib",
    label: "Largest size, in MiB",
    about: "Past this, the oldest calls are removed.",
    hint: "2048",
  },
  {
    key: "log.mask",
    kind: "lines",
    label: "Your own patterns to mask",
    hint: "A regular expression on each line",
  },
  { key: "filters", kind: "pairs", label: "Saved filters", hint: "Failures=outcome:error" },
];

export const MINI_CC: SettingRow[] = [
  { key: "mini-cc.workdir", label: "Working folder", hint: "~/mcp-tray-workspace", isLong: true },
  { key: "mini-cc.read_folders", kind: "folders", label: "More folders that code may read" },
  { key: "mini-cc.write_folders", kind: "folders", label: "More folders that code may write to" },
  { key: "mini-cc.network", label: "Let code use the network" },
  {
    key: "mini-cc.interpreters",
    kind: "pairs",
    label: "Interpreters",
    about: "A program or a virtual environment, in place of the one that is found.",
    hint: "python=~/analysis/.venv",
  },
  { key: "mini-cc.timeout_seconds", label: "Seconds for a run", about: "Unless the call says." },
  { key: "mini-cc.memory_mb", label: "Memory for a run, in MB" },
  { key: "mini-cc.processes", label: "Processes in a run" },
  { key: "mini-cc.file_mb", label: "Largest file, in MB" },
  { key: "mini-cc.output_kb", label: "Output of each stream, in KB" },
  { key: "mini-cc.parallel_runs", label: "Runs at once", about: "On one connection." },
  {
    key: "mini-cc.idle_seconds",
    label: "Seconds that a warm worker waits",
    about: "0 turns warm workers off.",
  },
];

export const HTTP: SettingRow[] = [
  {
    key: "http.enabled",
    label: "Serve every server over HTTP",
    about: "For clients that want a URL. Each needs a token.",
  },
  {
    key: "http.address",
    label: "Address",
    about: "Any but loopback needs a certificate and its key.",
    isLong: true,
  },
  { key: "http.certificate", label: "Certificate", hint: "A PEM file", isLong: true },
  { key: "http.key", label: "Its key", hint: "A PEM file", isLong: true },
  {
    key: "http.hosts",
    kind: "lines",
    label: "Other names that it is reached by",
    hint: "host.docker.internal",
  },
  { key: "http.rate_limits", kind: "pairs", label: "Rate limits by token", hint: "dify=30/min" },
];

export const NETWORK: SettingRow[] = [
  { key: "network.proxy", label: "Proxy", hint: "The system’s", isLong: true },
  { key: "network.no_proxy", label: "Hosts to reach without it", isLong: true },
  {
    key: "network.ca_file",
    label: "More certificates to trust",
    hint: "A PEM file",
    isLong: true,
  },
];

export const OTLP: SettingRow[] = [
  {
    key: "otlp.endpoint",
    label: "Collector",
    about: "It hears of each call.",
    hint: "None",
    isLong: true,
  },
  {
    key: "otlp.payloads",
    label: "Send arguments and results too",
    about: "Masked, as in the log.",
  },
];
