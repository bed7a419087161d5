import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Choices, Field, Folders, Toggle } from "../components/Options";
import { hubQuery } from "../hub/queries";
import type { Guard, Mask } from "../hub/types";
import { t } from "../language";

const MASKS: Record<Mask, string> = {
  keys: t("Keys"),
  phones: t("Phone numbers"),
  chinese_ids: t("Chinese IDs"),
  cards: t("Card numbers"),
  emails: t("E-mail addresses"),
  patterns: t("Your patterns"),
};

export function Limits({ server, guard }: { server: string; guard: Guard }): ReactElement {
  const { data: servers } = useQuery(hubQuery("ListServers", { measure: false }));
  const isLocal = servers?.some(({ name, url, built_in }) => name === server && !url && !built_in);
  const [glob, setGlob] = useState("");
  const { sandbox, tool_rate_limits: rates } = guard;
  const at = (...keys: string[]): string[] => ["servers", server, ...keys];
  return (
    <div className="stack">
      <section className="card options" aria-label={t("Calls")}>
        <h2>{t("Calls")}</h2>
        <Toggle
          path={at("check_arguments")}
          value={guard.check_arguments}
          label={t("Check arguments")}
          about={t("Against the tool’s own schema.")}
        />
        <Toggle
          path={at("hold_changed_tools")}
          value={guard.hold_changed_tools}
          label={t("Hold changed tools")}
          about={t("Until you accept the change.")}
        />
        <Folders
          path={at("allowed_folders")}
          value={guard.allowed_folders}
          label={t("Allowed folders")}
          about={t("Paths in arguments must lie in one.")}
        />
        <Field
          path={at("rate_limit")}
          value={guard.rate_limit}
          label={t("Rate limit")}
          about={t("Such as 30/min.")}
          placeholder={t("None")}
        />
        {[...new Set([...Object.keys(rates), glob])].filter(Boolean).map((tools) => (
          <Field
            key={tools}
            path={at("tool_rate_limits", tools)}
            value={rates[tools] ?? null}
            label={t("Rate limit for {tools}", { tools })}
            placeholder={t("None")}
          />
        ))}
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            setGlob(String(new FormData(event.currentTarget).get("glob")).trim());
            event.currentTarget.reset();
          }}
        >
          <input
            name="glob"
            className="field grow"
            aria-label={t("Tool to limit")}
            placeholder={t("Tool or pattern")}
            spellCheck={false}
          />
          <button>{t("Limit it…")}</button>
        </form>
      </section>
      <section className="card options" aria-label={t("Results")}>
        <h2>{t("Results")}</h2>
        <Field
          path={at("result_limit_kb")}
          value={guard.result_limit_kb}
          label={t("Size cap, in KB")}
          about={t("The model is told what was cut.")}
          placeholder={t("None")}
        />
        <Choices
          path={at("result_masks")}
          value={guard.result_masks}
          choices={MASKS}
          label={t("Keep from the model")}
        />
      </section>
      {isLocal && (
        <section className="card options" aria-label={t("Sandbox")}>
          <h2>{t("Sandbox")}</h2>
          <Toggle
            path={at("sandbox", "enabled")}
            value={sandbox.enabled}
            label={t("Confine this server")}
            about={t("It restarts, and reaches only what you give it.")}
          />
          {sandbox.enabled && (
            <>
              <Folders
                path={at("sandbox", "read_folders")}
                value={sandbox.read_folders}
                label={t("Folders to read")}
              />
              <Folders
                path={at("sandbox", "write_folders")}
                value={sandbox.write_folders}
                label={t("Folders to change")}
              />
              <Toggle
                path={at("sandbox", "network")}
                value={sandbox.network}
                label={t("Network")}
                about={t("npx and uvx need it to download a server.")}
              />
            </>
          )}
        </section>
      )}
    </div>
  );
}
