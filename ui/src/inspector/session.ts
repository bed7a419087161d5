import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";

import { abandon, ask, CLIENT, follow } from "../hub/client";
import { refresh } from "../hub/queries";
import type { HubError, Probe, ToolResult } from "../hub/types";
import { Json } from "../payload/json";

/** An open connection to the server that is being inspected. */
export interface Session {
  inspection: number;
  canSubscribe: boolean;
  listeners: Set<(method: string, params: Json) => void>;
}

/** The server runs for as long as the component is shown. */
export function useSession(server: string): { session?: Session; error?: HubError } {
  const [state, setState] = useState<{ session?: Session; error?: HubError }>({});
  useEffect(() => {
    const listeners: Session["listeners"] = new Set();
    return follow(
      "Inspect",
      { client: CLIENT, server },
      (event) => {
        if (event.event === "opened") {
          const { inspection, can_subscribe: canSubscribe } = event;
          setState({ session: { inspection, canSubscribe, listeners } });
        } else if (event.method.endsWith("/list_changed")) {
          refresh("ListOffers");
        } else {
          listeners.forEach((listener) => listener(event.method, new Json(event.params)));
        }
      },
      (error) => setState({ error }),
    );
  }, [server]);
  return state;
}

export function useNotifications(
  { listeners }: Session,
  method: string,
  onHeard: (params: Json) => void,
): void {
  const hear = useEffectEvent(onHeard);
  useEffect(() => {
    const listener = (heard: string, params: Json): void => {
      if (heard === `notifications/${method}`) hear(params);
    };
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }, [listeners, method]);
}

export type Probing = UseMutationResult<ToolResult, HubError, Probe> & {
  progress: Json | undefined;
  isCancelled: boolean;
  cancel: () => void;
};

let probesSent = 0;

/** One request at a time. The next one cancels it, and so does leaving the component. */
export function useProbe(session: Session, slot: string): Probing {
  const [token, setToken] = useState("");
  const [progress, setProgress] = useState<Json>();
  const [isCancelled, setCancelled] = useState(false);
  const run = useMutation({
    mutationFn: (probe: Probe) => {
      const token = `probe-${++probesSent}`;
      setToken(token);
      setProgress(undefined);
      setCancelled(false);
      return ask(
        "SendProbe",
        { inspection: session.inspection, probe, progress_token: token },
        slot,
      );
    },
  });
  useNotifications(session, "progress", (params) => {
    if (params.at("progressToken")?.string === token) setProgress(params);
  });
  useEffect(() => () => abandon(slot), [slot]);
  const cancel = (): void => {
    run.reset();
    setCancelled(true);
    abandon(slot);
  };
  return { ...run, progress, isCancelled, cancel };
}
