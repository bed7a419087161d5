import { t } from "../language";
import type { SettingRow } from "./Setting";

export const LOG: SettingRow[] = [
  { key: "log.keep_days", label: t("Days to keep calls"), hint: "90" },
  {
    key: "log.keep_mib",
    label: t("Largest size, in MiB"),
    about: t("Past this, the oldest calls are removed."),
    hint: "2048",
  },
  {
    key: "log.mask",
    kind: "lines",
    label: t("Your own patterns to mask"),
    hint: t("A regular expression on each line"),
  },
  { key: "filters", kind: "pairs", label: t("Saved filters"), hint: "Failures=is:failed" },
];

export const MINI_CC: SettingRow[] = [
  {
    key: "mini-cc.workdir",
    label: t("Working folder"),
    hint: "~/mcp-tray-workspace",
    isLong: true,
  },
  { key: "mini-cc.read_folders", kind: "folders", label: t("More folders that code may read") },
  {
    key: "mini-cc.write_folders",
    kind: "folders",
    label: t("More folders that code may write to"),
  },
  { key: "mini-cc.network", label: t("Let code use the network") },
  {
    key: "mini-cc.interpreters",
    kind: "pairs",
    label: t("Interpreters"),
    about: t("A program or a virtual environment, in place of the one that is found."),
    hint: "python=~/analysis/.venv",
  },
  {
    key: "mini-cc.timeout_seconds",
    label: t("Seconds for a run"),
    about: t("Unless the call says."),
  },
  { key: "mini-cc.memory_mb", label: t("Memory for a run, in MB") },
  { key: "mini-cc.processes", label: t("Processes in a run") },
  { key: "mini-cc.file_mb", label: t("Largest file, in MB") },
  { key: "mini-cc.output_kb", label: t("Output of each stream, in KB") },
  { key: "mini-cc.parallel_runs", label: t("Runs at once"), about: t("On one connection.") },
  {
    key: "mini-cc.idle_seconds",
    label: t("Seconds that a warm worker waits"),
    about: t("0 turns warm workers off."),
  },
];

export const HTTP: SettingRow[] = [
  {
    key: "http.enabled",
    label: t("Serve every server over HTTP"),
    about: t("For clients that want a URL. Each needs a token."),
  },
  {
    key: "http.address",
    label: t("Address"),
    about: t("Any but loopback needs a certificate and its key."),
    isLong: true,
  },
  { key: "http.certificate", label: t("Certificate"), hint: t("A PEM file"), isLong: true },
  { key: "http.key", label: t("Its key"), hint: t("A PEM file"), isLong: true },
  {
    key: "http.hosts",
    kind: "lines",
    label: t("Other names that it is reached by"),
    hint: "host.docker.internal",
  },
  { key: "http.rate_limits", kind: "pairs", label: t("Rate limits by token"), hint: "dify=30/min" },
];

export const NETWORK: SettingRow[] = [
  { key: "network.proxy", label: t("Proxy"), hint: t("The system’s"), isLong: true },
  { key: "network.no_proxy", label: t("Hosts to reach without it"), isLong: true },
  {
    key: "network.ca_file",
    label: t("More certificates to trust"),
    hint: t("A PEM file"),
    isLong: true,
  },
];

export const OTLP: SettingRow[] = [
  {
    key: "otlp.endpoint",
    label: t("Collector"),
    about: t("It hears of each call."),
    hint: t("None"),
    isLong: true,
  },
  {
    key: "otlp.payloads",
    label: t("Send arguments and results too"),
    about: t("Masked, as in the log."),
  },
];
