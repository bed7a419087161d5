import { useQuery } from "@tanstack/react-query";
import { Download, type LucideIcon, Play, Plus, Power, RotateCw, Square } from "lucide-react";

import { perform } from "../clients/progress";
import { term } from "../filter/terms";
import { ask, quit } from "../hub/client";
import { hubQuery } from "../hub/queries";
import type { ClientInfo, Control, ServerInfo } from "../hub/types";
import { t } from "../language";
import { useNavigation } from "./navigation";
import { type View, VIEWS } from "./views";

/** `alias` finds it too: a view's English name, in any language. */
export type Command = [label: string, icon: LucideIcon, run: () => unknown, alias?: string];

/** All that the palette offers. */
export function useCommands(): Command[] {
  const go = useNavigation();
  const { data: servers = [] } = useQuery(hubQuery("ListServers", { measure: false }));
  const { data: clients = [] } = useQuery(hubQuery("ListClients", {}));

  function ofServer({ name, state }: ServerInfo): Command[] {
    const control = (action: Control) => () => {
      go.show("Servers");
      return ask("ControlServer", { name, action });
    };
    const controls: Command[] =
      state === "stopped"
        ? [[t("Start {name}", { name }), Play, control("start")]]
        : [
            [t("Restart {name}", { name }), RotateCw, control("restart")],
            [t("Stop {name}", { name }), Square, control("stop")],
          ];
    return [
      [t("Calls of {name}", { name }), VIEWS.Activity, () => go.showCalls(term("server", name))],
      [t("Inspect {name}", { name }), VIEWS.Inspector, () => go.inspect({ server: name })],
      [t("Guard rails of {name}", { name }), VIEWS["Guard rails"], () => go.guard(name)],
      ...controls,
    ];
  }
  const ofClient = ({ id, name }: ClientInfo): Command => [
    t("Install into {name}", { name }),
    Download,
    () => {
      go.show("Clients");
      void perform(id, "install");
    },
  ];
  return [
    ...(Object.keys(VIEWS) as View[]).map((it): Command => [
      t(it),
      VIEWS[it],
      () => go.show(it),
      it,
    ]),
    [t("Add a server…"), Plus, go.addServer],
    [t("Show failed calls"), VIEWS.Activity, () => go.showCalls("is:failed")],
    ...clients
      .filter(({ state }) => state === "not_installed" || state === "partial")
      .map(ofClient),
    ...servers.flatMap(ofServer),
    [t("Quit"), Power, quit],
  ];
}
