import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactElement, useState } from "react";

import { clientName } from "../components/format";
import { Problem } from "../components/Notice";
import { useOption } from "../components/Options";
import { literal } from "../components/searched";
import { Tabs } from "../components/Tabs";
import { Text } from "../components/Text";
import { ask, CLIENT } from "../hub/client";
import type { Action, GuardInfo, RuleEdit } from "../hub/types";
import { t } from "../language";

const ACTIONS = [
  ["allow", t("Allow")],
  ["ask", t("Ask")],
  ["deny", t("Deny")],
] as const;
const PRESETS = [
  ["allow", t("No preset")],
  ["ask", t("Ask before writes")],
  ["deny", t("Read-only")],
] as const;
const MOST_TOOLS = 200;

interface Props {
  server: string;
  info: GuardInfo;
  client: string | null;
  onClient: (client: string | null) => void;
  onEdit: (edit: RuleEdit) => void;
}

export function Rules({ server, info, client, onClient, onEdit }: Props): ReactElement {
  const { guard, tools, clients } = info;
  const preset = useOption(["servers", server, "writes"]);
  const listing = useMutation({ mutationFn: () => ask("ListTools", { client: CLIENT, server }) });
  const [typed, setTyped] = useState("");
  const rules = (client === null ? guard.rules : guard.client_rules[client]) ?? {};
  const names = new Set(tools.map(({ name }) => name));
  const glob = typed.trim();
  const patterns = [...new Set([...Object.keys(rules), glob])].filter((it) => it && !names.has(it));
  const matcher = new RegExp(/[*?]/.test(glob) ? `^${asPattern(glob)}$` : asPattern(glob), "i");
  const shown = tools.filter(({ name }) => matcher.test(name));
  const others = client === null ? Object.keys(guard.client_rules) : [];
  const problem = preset.error ?? listing.error;

  const row = (
    name: string,
    action: Action | undefined,
    about: string,
    tag?: string,
  ): ReactElement => (
    <li key={name} className={`row ${action ?? ""}`} aria-label={name}>
      <div className="grow">
        <p className="row">
          <code className="clip">
            <Text>{name}</Text>
          </code>
          {tag && <span className="tag">{tag}</span>}
        </p>
        <p className="muted clip" title={about}>
          <Text>{about.slice(0, 200)}</Text>
        </p>
      </div>
      {Object.hasOwn(rules, name) && (
        <button
          className="quiet"
          aria-label={t("Remove the rule")}
          title={t("Remove the rule")}
          onClick={() => onEdit({ glob: name, client, action: null })}
        >
          <X />
        </button>
      )}
      <Tabs
        label={t("Rule for {name}", { name })}
        choices={ACTIONS}
        value={action}
        onChange={(chosen) => onEdit({ glob: name, client, action: chosen ?? null })}
      />
    </li>
  );

  return (
    <section className="card rules" aria-label={t("Rules")}>
      <div className="stack">
        <div className="row wrap">
          <h2 className="grow">{t("Tools")}</h2>
          <Tabs
            label={t("Preset")}
            choices={PRESETS}
            value={guard.writes}
            onChange={(action) => preset.mutate(action === "allow" ? null : action)}
          />
        </div>
        <div className="row">
          <input
            className="field grow"
            aria-label={t("Tool or pattern")}
            placeholder={t("Find a tool, or type a pattern: write_*")}
            spellCheck={false}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
          <select
            className="field"
            aria-label={t("Client")}
            value={client ?? ""}
            onChange={(event) => onClient(event.target.value || null)}
          >
            <option value="">{t("Every client")}</option>
            {clients.map((name) => (
              <option key={name} value={name}>
                {clientName(name)}
              </option>
            ))}
          </select>
        </div>
        {others.length > 0 && (
          <p className="row wrap muted">
            {t("With rules of their own:")}
            {others.map((name) => (
              <button key={name} className="link accent" onClick={() => onClient(name)}>
                <Text>{clientName(name)}</Text>
              </button>
            ))}
          </p>
        )}
        {problem && <Problem error={problem} />}
      </div>
      <ul>
        {patterns.map((name) =>
          row(
            name,
            Object.hasOwn(rules, name) ? rules[name] : undefined,
            t("Every tool that matches, now or later."),
            t("pattern"),
          ),
        )}
        {shown
          .slice(0, MOST_TOOLS)
          .map(({ name, action, rule, description, read_only }) =>
            row(
              name,
              action,
              rule && !Object.hasOwn(rules, name) ? t("By {rule}.", { rule }) : description,
              read_only ? t("reads only") : undefined,
            ),
          )}
        {shown.length > MOST_TOOLS && (
          <li className="muted">
            {t("{count} more. Type to find one.", { count: shown.length - MOST_TOOLS })}
          </li>
        )}
        {tools.length === 0 && (
          <li className="row">
            <p className="muted grow">{t("No client has listed this server’s tools yet.")}</p>
            <button disabled={listing.isPending} onClick={() => listing.mutate()}>
              {listing.isPending ? t("Starting it…") : t("List them")}
            </button>
          </li>
        )}
      </ul>
    </section>
  );
}

const asPattern = (glob: string): string =>
  literal(glob).replaceAll("\\*", ".*").replaceAll("\\?", ".");
