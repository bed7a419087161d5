import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { type ReactElement, useState } from "react";

import { commandLine } from "../components/format";
import { Problem } from "../components/Notice";
import { Status } from "../components/Status";
import { Text } from "../components/Text";
import { ask, CLIENT } from "../hub/client";
import { hubQuery } from "../hub/queries";
import type { Notes, Unsaved } from "../hub/types";
import { counted, t } from "../language";

interface Props {
  onClose: () => void;
  onSaved: (notes: Notes) => void;
}

export function AddServer({ onClose, onSaved }: Props): ReactElement {
  const [text, setText] = useState("");
  const { data: servers, error } = useQuery({
    ...hubQuery("ReadPasted", { text }),
    enabled: text.trim() !== "",
    placeholderData: text.trim() ? keepPreviousData : undefined,
    gcTime: 0,
  });
  return (
    <section className="card" aria-label={t("Add a server")}>
      <div className="stack">
        <div className="row">
          <h2 className="grow">{t("Add a server")}</h2>
          <button onClick={onClose}>{t("Close")}</button>
        </div>
        <textarea
          autoFocus
          className="field"
          aria-label={t("What its README shows")}
          placeholder={t(
            "Paste what its README shows: an mcpServers block, a command line, a claude mcp add line or a URL. Tokens go to the keyring.",
          )}
          rows={6}
          spellCheck={false}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {error && <Problem error={error} />}
      </div>
      {servers?.map((server) => (
        <Found
          key={JSON.stringify(server)}
          found={server}
          onSaved={(notes) => {
            onSaved(notes);
            if (servers.length === 1) onClose();
          }}
        />
      ))}
    </section>
  );
}

function Found({ found, onSaved }: { found: Unsaved; onSaved: Props["onSaved"] }): ReactElement {
  const [name, setName] = useState(found.name);
  const { command, env, cwd, url, headers } = found;
  const trial = useMutation({
    mutationFn: () => ask("TryServer", { client: CLIENT, server: { ...found, name } }),
  });
  const save = useMutation({
    mutationFn: () =>
      url === null
        ? ask("AddServer", { name, command, env, cwd })
        : ask("AddRemoteServer", { name, url, headers }),
    onSuccess: onSaved,
  });
  const problem = save.error ?? trial.error;
  return (
    <div className="stack">
      <div className="row">
        <input
          className="field"
          aria-label={t("Name")}
          disabled={save.isSuccess}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <code className="grow muted">
          <Text>{url ?? commandLine(command)}</Text>
        </code>
        {save.isSuccess ? (
          <Status look={{ icon: CircleCheck, tone: "good", label: t("Saved") }} />
        ) : (
          <>
            <button
              className={trial.isSuccess ? "" : "primary"}
              disabled={trial.isPending}
              onClick={() => trial.mutate()}
            >
              {trial.isPending ? t("Starting…") : t("Start it")}
            </button>
            {(trial.isSuccess || trial.isError) && (
              <button
                className={trial.isSuccess ? "primary" : ""}
                disabled={save.isPending}
                onClick={() => save.mutate()}
              >
                {trial.isSuccess ? t("Save") : t("Save anyway")}
              </button>
            )}
          </>
        )}
      </div>
      {trial.data && (
        <p role="status">
          <b>{counted(trial.data.length, "It has 1 tool.", "It has {count} tools.")}</b>{" "}
          <span className="muted">
            <Text>{trial.data.slice(0, 100).join(", ")}</Text>
          </span>
        </p>
      )}
      {problem && <Problem error={problem} />}
    </div>
  );
}
