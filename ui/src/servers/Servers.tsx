import "./servers.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import {
  CircleCheck,
  CircleDashed,
  CircleEllipsis,
  CircleStop,
  CircleX,
  KeyRound,
} from "lucide-react";
import type { ReactElement } from "react";

import { clientName, commandLine, count } from "../components/format";
import { Problem } from "../components/Notice";
import { type Look, Status } from "../components/Status";
import { Text } from "../components/Text";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import type { Control, ServerInfo, ServerState } from "../hub/types";

const STATES: Record<ServerState, Look> = {
  idle: { icon: CircleDashed, tone: "muted", label: "Idle" },
  starting: { icon: CircleEllipsis, tone: "busy", label: "Starting" },
  running: { icon: CircleCheck, tone: "good", label: "Running" },
  failing: { icon: CircleX, tone: "bad", label: "Failing" },
  stopped: { icon: CircleStop, tone: "warn", label: "Stopped" },
};

export function Servers({ onShowCalls }: { onShowCalls: (server: string) => void }): ReactElement {
  const { data: servers, error } = useQuery(hubQuery("ListServers", {}));
  return (
    <div className="page">
      <div className="stack">
        <header>
          <h1>Servers</h1>
          <p className="muted">Each starts when a client connects, and again if it crashes.</p>
        </header>
        {error && <Problem error={error} />}
        {servers && (
          <div className="card">
            {servers.map((server) => (
              <Server
                key={server.name}
                server={server}
                onShowCalls={() => onShowCalls(server.name)}
              />
            ))}
          </div>
        )}
        {servers?.length === 1 && (
          <p className="muted">
            Your own servers appear here once you install MCP Tray into a client, or save one with{" "}
            <code>mcp-tray add</code>.
          </p>
        )}
      </div>
    </div>
  );
}

function Server({
  server,
  onShowCalls,
}: {
  server: ServerInfo;
  onShowCalls: () => void;
}): ReactElement {
  const control = useMutation({
    mutationFn: (action: Control) => ask("ControlServer", { name: server.name, action }),
  });
  const button = (label: string, action: Control): ReactElement => (
    <button disabled={control.isPending} onClick={() => control.mutate(action)}>
      {label}
    </button>
  );
  const clients = [...new Set(server.clients)].map(clientName).join(", ");
  const facts = [clients, server.restarts > 0 && count(server.restarts, "restart")]
    .filter(Boolean)
    .join(" · ");
  const problem = control.error ?? server.error;
  return (
    <section className="server stack" aria-label={server.name}>
      <div className="row">
        <div className="grow">
          <div className="row title">
            <h2 className="clip">
              <Text>{server.name}</Text>
            </h2>
            <Status look={STATES[server.state]} />
            <span className="muted clip">
              <Text>{facts}</Text>
            </span>
          </div>
          <p className="muted">
            {server.built_in ? (
              "Built in. Runs a model’s code in a sandbox."
            ) : (
              <code>
                <Text>{commandLine(server.command)}</Text>
              </code>
            )}
          </p>
          {server.secrets.length > 0 && (
            <p className="row muted secrets">
              <KeyRound />
              <span>
                <code>{server.secrets.join(", ")}</code> in the keyring
              </span>
            </p>
          )}
        </div>
        <button className="quiet" onClick={onShowCalls}>
          Show calls
        </button>
        {server.state !== "stopped" && server.clients.length > 0 && button("Restart", "restart")}
        {server.state === "stopped" ? button("Start", "start") : button("Stop", "stop")}
      </div>
      {problem && <Problem error={problem} />}
      {server.error?.code === "server_failed" && (
        <p className="muted">
          Its log is <code>{server.log_file}</code>
        </p>
      )}
    </section>
  );
}
