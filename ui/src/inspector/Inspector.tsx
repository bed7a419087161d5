import "./inspector.css";

import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { ServerPicker } from "../components/ServerPicker";
import { Text } from "../components/Text";
import { CLIENT } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { Json } from "../payload/json";
import { type Trial, useNavigation } from "../shell/navigation";
import { ToolTrial } from "./ToolTrial";

export default function Inspector({ trial }: { trial: Trial }): ReactElement {
  const { inspect } = useNavigation();
  const { server } = trial;
  const { data, error, isPending } = useQuery(hubQuery("ListTools", { client: CLIENT, server }));
  const tools = new Map(
    data?.map((text) => new Json(text)).map((it) => [it.at("name")?.string ?? "", it]),
  );
  const tool = trial.tool ?? [...tools.keys()][0];
  return (
    <Page
      title="Inspector"
      about="Call a tool yourself. It really runs, and goes on record."
      className="inspector wide"
      actions={<ServerPicker server={server} onChange={(other) => inspect({ server: other })} />}
    >
      {error && <Problem error={error} />}
      {!error && (
        <div className="columns">
          <nav className="card choices" aria-label="Tools">
            {isPending && <p className="muted">Starting the server…</p>}
            {data?.length === 0 && <p className="muted">It has no tools.</p>}
            {[...tools.keys()].map((name) => (
              <button
                key={name}
                className="quiet"
                aria-pressed={name === tool}
                onClick={() => inspect({ server, tool: name })}
              >
                <span className="clip">
                  <Text>{name}</Text>
                </span>
              </button>
            ))}
          </nav>
          {tool !== undefined && (trial.arguments ?? data) !== undefined && (
            <ToolTrial
              key={`${server} ${tool}`}
              server={server}
              tool={tool}
              definition={tools.get(tool)}
              logged={trial.arguments}
            />
          )}
        </div>
      )}
    </Page>
  );
}
