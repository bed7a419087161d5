import { useQuery } from "@tanstack/react-query";
import type { ReactElement, ReactNode } from "react";

import { Page } from "../components/Page";
import { Secrets } from "../components/Secrets";
import { hubQuery } from "../hub/queries";
import { Desktop } from "./Desktop";
import { HTTP, LOG, MINI_CC, NETWORK, OTLP } from "./sections";
import { Setting, type SettingRow, useSetting } from "./Setting";
import { Tokens } from "./Tokens";

export function Settings(): ReactElement {
  const { data: status } = useQuery(hubQuery("GetStatus", {}));
  const headers = useSetting(["otlp", "secrets"]) as string[] | undefined;
  return (
    <Page
      title="Settings"
      about="Each change applies at once. A server’s own are under Servers and Guard rails."
    >
      <Section title="This computer">
        <Desktop />
      </Section>
      <Section title="The log" rows={LOG} />
      <Section title="mini-cc" rows={MINI_CC} />
      <Section title="HTTP endpoint" rows={HTTP}>
        <Tokens />
      </Section>
      <Section title="Reaching remote servers" rows={NETWORK} />
      <Section title="OpenTelemetry" rows={OTLP}>
        <Secrets server="@otlp" keys={headers ?? []} kind="Header" />
      </Section>
      {status && (
        <p className="muted">
          MCP Tray {status.version}. Its config.toml is in <code>{status.home}</code>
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
