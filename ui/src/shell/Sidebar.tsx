import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  AppWindow,
  ChartColumn,
  CircleX,
  FlaskConical,
  Power,
  Server,
  ShieldCheck,
  SquareTerminal,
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
  Inspector: FlaskConical,
  Clients: AppWindow,
  "mini-cc": SquareTerminal,
  Audit: ShieldCheck,
};
export type View = keyof typeof VIEWS;

interface Props {
  view: View;
  onView: (view: View) => void;
  hubIsDown: boolean;
}

export function Sidebar({ view, onView, hubIsDown }: Props): ReactElement {
  const { data: servers } = useQuery(hubQuery("ListServers", { measure: false }));
  const failing = hubIsDown
    ? 0
    : (servers?.filter((server) => server.state === "failing").length ?? 0);
  return (
    <nav className="sidebar" aria-label="Views">
      <div className="row brand">
        <img src={icon} alt="" /> MCP Tray
      </div>
      {Object.entries(VIEWS).map(([name, Icon]) => (
        <button
          key={name}
          className="quiet"
          aria-current={name === view ? "page" : undefined}
          onClick={() => onView(name as View)}
        >
          <Icon />
          <span className="grow">{name}</span>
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
        <Power /> Quit
      </button>
    </nav>
  );
}
