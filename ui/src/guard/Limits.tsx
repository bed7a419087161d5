import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Choices, Field, Folders, Toggle } from "../components/Options";
import { hubQuery } from "../hub/queries";
import type { Guard, Mask } from "../hub/types";

const MASKS: Record<Mask, string> = {
  keys: "Keys",
  phones: "Phone numbers",
  chinese_ids: "Chinese IDs",
  cards: "Card numbers",
  emails: "E-mail addresses",
  patterns: "Your patterns",
};

export function Limits({ server, guard }: { server: string; guard: Guard }): ReactElement {
  const { data: servers } = useQuery(hubQuery("ListServers", { measure: false }));
  const isLocal = servers?.some(({ name, url, built_in }) => name === server && !url && !built_in);
  const [glob, setGlob] = useState("");
  const { sandbox, tool_rate_limits: rates } = guard;
  const at = (...keys: string[]): string[] => ["servers", server, ...keys];
  return (
    <div className="stack">
      <section className="card options" aria-label="Calls">
        <h2>Calls</h2>
        <Toggle
          path={at("check_arguments")}
          value={guard.check_arguments}
          label="Check arguments"
          about="Against the tool’s own schema."
        />
        <Toggle
          path={at("hold_changed_tools")}
          value={guard.hold_changed_tools}
          label="Hold changed tools"
          about="Until you accept the change."
        />
        <Folders
          path={at("allowed_folders")}
          value={guard.allowed_folders}
          label="Allowed folders"
          about="Paths in arguments must lie in one."
        />
        <Field
          path={at("rate_limit")}
          value={guard.rate_limit}
          label="Rate limit"
          about="Such as 30/min."
          placeholder="None"
        />
        {[...new Set([...Object.keys(rates), glob])].filter(Boolean).map((tools) => (
          <Field
            key={tools}
            path={at("tool_rate_limits", tools)}
            value={rates[tools] ?? null}
            label={`Rate limit for ${tools}`}
            placeholder="None"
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
            aria-label="Tool to limit"
            placeholder="Tool or pattern"
            spellCheck={false}
          />
          <button>Limit it…</button>
        </form>
      </section>
      <section className="card options" aria-label="Results">
        <h2>Results</h2>
        <Field
          path={at("result_limit_kb")}
          value={guard.result_limit_kb}
          label="Size cap, in KB"
          about="The model is told what was cut."
          placeholder="None"
        />
        <Choices
          path={at("result_masks")}
          value={guard.result_masks}
          choices={MASKS}
          label="Keep from the model"
        />
      </section>
      {isLocal && (
        <section className="card options" aria-label="Sandbox">
          <h2>Sandbox</h2>
          <Toggle
            path={at("sandbox", "enabled")}
            value={sandbox.enabled}
            label="Confine this server"
            about="It restarts, and reaches only what you give it."
          />
          {sandbox.enabled && (
            <>
              <Folders
                path={at("sandbox", "read_folders")}
                value={sandbox.read_folders}
                label="Folders to read"
              />
              <Folders
                path={at("sandbox", "write_folders")}
                value={sandbox.write_folders}
                label="Folders to change"
              />
              <Toggle
                path={at("sandbox", "network")}
                value={sandbox.network}
                label="Network"
                about="npx and uvx need it to download a server."
              />
            </>
          )}
        </section>
      )}
    </div>
  );
}
