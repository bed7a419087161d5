import "./servers.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Stethoscope } from "lucide-react";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { Findings } from "./Findings";
import { Server } from "./Server";

/** Uptime and memory change with no event, so they are read again while someone looks. */
const MEASURE_EVERY_MS = 5000;

export function Servers({ onShowCalls }: { onShowCalls: (server: string) => void }): ReactElement {
  const {
    data: servers,
    error,
    dataUpdatedAt,
  } = useQuery({
    ...hubQuery("ListServers", { measure: true }),
    refetchInterval: ({ state }) =>
      state.data?.some((server) => server.up_since) ? MEASURE_EVERY_MS : false,
  });
  const { data: status } = useQuery(hubQuery("GetStatus", {}));
  const diagnosis = useMutation({ mutationFn: () => ask("Diagnose", { server: null }) });
  const problem = error ?? diagnosis.error;
  return (
    <div className="page">
      <div className="stack">
        <header className="row">
          <div className="grow">
            <h1>Servers</h1>
            <p className="muted">Each starts when a client connects, and again if it crashes.</p>
          </div>
          <button disabled={diagnosis.isPending} onClick={() => diagnosis.mutate()}>
            <Stethoscope /> {diagnosis.isPending ? "Diagnosing…" : "Diagnose"}
          </button>
        </header>
        {problem && <Problem error={problem} />}
        {diagnosis.data && <Findings findings={diagnosis.data} onClose={() => diagnosis.reset()} />}
        {servers && (
          <div className="card">
            {servers.map((server) => (
              <Server
                key={server.name}
                server={server}
                now={dataUpdatedAt}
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
        {status?.endpoint && (
          <p className="muted">
            Each is also at <code>{status.endpoint}/servers/NAME/mcp</code>, for the bearer of a
            token.
          </p>
        )}
      </div>
    </div>
  );
}
