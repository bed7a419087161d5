import { useQuery } from "@tanstack/react-query";
import { CircleX, Command, Power, TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";

import icon from "../../../icons/icon.svg";
import { Status } from "../components/Status";
import { quit } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { counted, t } from "../language";
import { type View, VIEWS } from "./views";

const SHORTCUT = navigator.platform.startsWith("Mac") ? "⌘K" : "Ctrl K";

interface Props {
  view: View;
  onView: (view: View) => void;
  /** Leads to the changed tools of this server. */
  onReview: (server: string) => void;
  onPalette: () => void;
  hubIsDown: boolean;
}

export function Sidebar({ view, onView, onReview, onPalette, hubIsDown }: Props): ReactElement {
  const { data: servers } = useQuery(hubQuery("ListServers", { measure: false }));
  const failing = hubIsDown
    ? 0
    : (servers?.filter((server) => server.state === "failing").length ?? 0);
  const { data: clients } = useQuery(hubQuery("ListClients", {}));
  const changed = servers?.find((server) => server.changed_tools > 0);
  return (
    <nav className="sidebar" aria-label={t("Views")}>
      <div className="row brand">
        <img src={icon} alt="" /> <span className="name">{t("MCP Tray")}</span>
      </div>
      {Object.entries(VIEWS).map(([name, Icon]) => (
        <button
          key={name}
          className="quiet"
          aria-current={name === view ? "page" : undefined}
          title={t(name as View)}
          onClick={() =>
            name === "Guard rails" && changed ? onReview(changed.name) : onView(name as View)
          }
        >
          <Icon />
          <span className="grow name">{t(name as View)}</span>
          {name === "Guard rails" && changed && (
            <Status
              look={{ icon: TriangleAlert, tone: "warn", label: t("Tools have changed") }}
              iconOnly
            />
          )}
          {name === "Clients" && clients?.some(({ state }) => state === "partial") && (
            <Status
              look={{ icon: TriangleAlert, tone: "warn", label: t("A client’s file has changed") }}
              iconOnly
            />
          )}
          {name === "Servers" && failing > 0 && (
            <Status
              look={{
                icon: CircleX,
                tone: "bad",
                label: counted(failing, "1 server failing", "{count} servers failing"),
              }}
              iconOnly
            />
          )}
        </button>
      ))}
      <div className="grow" />
      <button
        className="quiet"
        title={t("Commands")}
        aria-keyshortcuts="Control+K Meta+K"
        onClick={onPalette}
      >
        <Command /> <span className="grow name">{t("Commands")}</span>{" "}
        <kbd className="name" aria-hidden>
          {SHORTCUT}
        </kbd>
      </button>
      <button
        className="quiet"
        title={t("Servers keep running, and calls stay on record")}
        onClick={() => void quit()}
      >
        <Power /> <span className="name">{t("Quit")}</span>
      </button>
    </nav>
  );
}
