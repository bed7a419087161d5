import { useQuery } from "@tanstack/react-query";
import type { ReactElement, ReactNode } from "react";

import { Page } from "../components/Page";
import { Secrets } from "../components/Secrets";
import { hubQuery } from "../hub/queries";
import { rich, t } from "../language";
import { Desktop } from "./Desktop";
import { HTTP, LOG, MINI_CC, NETWORK, OTLP } from "./sections";
import { Setting, type SettingRow, useSetting } from "./Setting";
import { Tokens } from "./Tokens";

export default function Settings(): ReactElement {
  const { data: status } = useQuery(hubQuery("GetStatus", {}));
  const headers = useSetting(["otlp", "secrets"]) as string[] | undefined;
  return (
    <Page
      title={t("Settings")}
      about={t("Each change applies at once. A server’s own are under Servers and Guard rails.")}
    >
      <Section title={t("This computer")}>
        <Desktop />
      </Section>
      <Section title={t("The log")} rows={LOG} />
      <Section title={t("mini-cc")} rows={MINI_CC} />
      <Section title={t("HTTP endpoint")} rows={HTTP}>
        <Tokens />
      </Section>
      <Section title={t("Reaching remote servers")} rows={NETWORK} />
      <Section title={t("OpenTelemetry")} rows={OTLP}>
        <Secrets server="@otlp" keys={headers ?? []} kind="Header" />
      </Section>
      {status && (
        <p className="muted">
          {rich("MCP Tray {version}. Its config.toml is in {folder}", {
            version: status.version,
            folder: <code>{status.home}</code>,
          })}
        </p>
      )}
    </Page>
  );
}

interface SectionProps {
  title: string;
  rows?: SettingRow[];
  children?: ReactNode;
}

function Section({ title, rows = [], children }: SectionProps): ReactElement {
  return (
    <section className="card options" aria-label={title}>
      <h2>{title}</h2>
      {rows.map((row) => (
        <Setting key={row.key} row={row} />
      ))}
      {children}
    </section>
  );
}
