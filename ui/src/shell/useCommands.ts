import { useQuery } from "@tanstack/react-query";
import { Download, type LucideIcon, Play, Plus, Power, RotateCw, Square } from "lucide-react";

import { perform } from "../clients/progress";
import { term } from "../filter/terms";
import { ask, quit } from "../hub/client";
import { hubQuery } from "../hub/queries";
import type { ClientInfo, Control, ServerInfo } from "../hub/types";
import { useNavigation } from "./navigation";
import { type View, VIEWS } from "./views";

export type Command = [label: string, icon: LucideIcon, run: () => unknown];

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
        ? [[`Start ${name}`, Play, control("start")]]
        : [
            [`Restart ${name}`, RotateCw, control("restart")],
            [`Stop ${name}`, Square, control("stop")],
          ];
    return [
      [`Calls of ${name}`, VIEWS.Activity, () => go.showCalls(term("server", name))],
      [`Inspect ${name}`, VIEWS.Inspector, () => go.inspect({ server: name })],
      [`Guard rails of ${name}`, VIEWS["Guard rails"], () => go.guard({ server: name })],
      ...controls,
    ];
  }
  const ofClient = ({ id, name }: ClientInfo): Command => [
    `Install into ${name}`,
    Download,
    () => {
      go.show("Clients");
      void perform(id, "install");
    },
  ];
  return [
    ...(Object.keys(VIEWS) as View[]).map((it): Command => [it, VIEWS[it], () => go.show(it)]),
    ["Add a server…", Plus, go.addServer],
    ["Show failed calls", VIEWS.Activity, () => go.showCalls("outcome:error")],
    ...clients
      .filter(({ state }) => state === "not_installed" || state === "partial")
      .map(ofClient),
    ...servers.flatMap(ofServer),
    ["Quit", Power, quit],
  ];
}
