import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  AppWindow,
  ChartColumn,
  CircleX,
  Fence,
  FlaskConical,
  Power,
  Server,
  ShieldCheck,
  SquareTerminal,
  TriangleAlert,
} from "lucide-react";
import type { ReactElement } from "react";

import icon from "../../../icons/icon.svg";
import { count } from "../components/format";
import { Status } from "../components/Status";
import { quit } from "../hub/client";
import { hubQuery } from "../hub/queries";

const VIEWS = {
  Activity,
  Overview: ChartColumn,
  Servers: Server,
  "Guard rails": Fence,
  Inspector: FlaskConical,
  Clients: AppWindow,
  "mini-cc": SquareTerminal,
  Audit: ShieldCheck,
};
export type View = keyof typeof VIEWS;

interface Props {
  view: View;
  onView: (view: View) => void;
  /** Leads to the changed tools of this server. */
  onReview: (server: string) => void;
  hubIsDown: boolean;
}

export function Sidebar({ view, onView, onReview, hubIsDown }: Props): ReactElement {
  const { data: servers } = useQuery(hubQuery("ListServers", { measure: false }));
  const failing = hubIsDown
    ? 0
    : (servers?.filter((server) => server.state === "failing").length ?? 0);
  const changed = servers?.find((server) => server.changed_tools > 0);
  return (
    <nav className="sidebar" aria-label="Views">
      <div className="row brand">
        <img src={icon} alt="" /> <span className="name">MCP Tray</span>
      </div>
      {Object.entries(VIEWS).map(([name, Icon]) => (
        <button
          key={name}
          className="quiet"
          aria-current={name === view ? "page" : undefined}
          title={name}
          onClick={() =>
            name === "Guard rails" && changed ? onReview(changed.name) : onView(name as View)
          }
        >
          <Icon />
          <span className="grow name">{name}</span>
          {name === "Guard rails" && changed && (
            <Status
              look={{ icon: TriangleAlert, tone: "warn", label: "Tools have changed" }}
              iconOnly
            />
          )}
          {name === "Servers" && failing > 0 && (
            <Status
              look={{ icon: CircleX, tone: "bad", label: `${count(failing, "server")} failing` }}
              iconOnly
            />
          )}
        </button>
      ))}
      <div className="grow" />
      <button
        className="quiet"
        title="Servers keep running, and calls stay on record"
        onClick={() => void quit()}
      >
        <Power /> <span className="name">Quit</span>
      </button>
    </nav>
  );
}
