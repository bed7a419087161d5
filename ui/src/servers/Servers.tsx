import "./servers.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Stethoscope } from "lucide-react";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { term } from "../filter/terms";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { useNavigation } from "../shell/navigation";
import { Findings } from "./Findings";
import { Server } from "./Server";

/** Uptime and memory change with no event, so they are read again while someone looks. */
const MEASURE_EVERY_MS = 5000;

export function Servers(): ReactElement {
  const go = useNavigation();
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
    <Page
      title="Servers"
      about="Each starts when a client connects, and again if it crashes."
      actions={
        <button disabled={diagnosis.isPending} onClick={() => diagnosis.mutate()}>
          <Stethoscope /> {diagnosis.isPending ? "Diagnosing…" : "Diagnose"}
        </button>
      }
    >
      {problem && <Problem error={problem} />}
      {diagnosis.data && <Findings findings={diagnosis.data} onClose={() => diagnosis.reset()} />}
      {servers && (
        <div className="card">
          {servers.map((server) => (
            <Server
              key={server.name}
              server={server}
              now={dataUpdatedAt}
              onShowCalls={() => go.showCalls(term("server", server.name))}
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
    </Page>
  );
}
