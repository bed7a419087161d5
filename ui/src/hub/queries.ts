import { QueryClient } from "@tanstack/react-query";

import { ask, observe } from "./client";
import type { Api, HubError } from "./types";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: HubError;
  }
}

/** An answer holds until the hub says that it has changed; nothing polls. */
export const queries = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, gcTime: 10_000, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export function hubQuery<Name extends keyof Api>(
  name: Name,
  request: Api[Name]["request"],
): { queryKey: [Name, object]; queryFn: () => Promise<Api[Name]["reply"]> } {
  return { queryKey: [name, request], queryFn: () => ask(name, request) };
}

/** Asks again. An answer that is on its way may predate the change, so it is dropped. */
export function refresh(...queryKey: [] | [keyof Api, object?]): void {
  void queries.cancelQueries({ queryKey }).then(() => queries.invalidateQueries({ queryKey }));
}

observe((event) => {
  if (["servers", "settings", "clients"].includes(event.changed)) refresh("ListChanges");
  switch (event.changed) {
    case "everything":
      return refresh();
    case "servers":
      refresh("GetStatus");
      return refresh("ListServers");
    case "log":
      // The hub says no more until the log has been read, so this also paces a flood.
      return void setTimeout(() => refresh("GetServerLog", { name: event.server }), 200);
    case "settings":
      refresh("GetStatus");
      return refresh("InspectMiniCc");
    case "clients":
      return refresh("ListClients");
    case "calls":
      for (const [[, request]] of queries.getQueriesData({ queryKey: ["GetCall"] })) {
        const { id } = request as Api["GetCall"]["request"];
        if (event.ids.includes(id)) refresh("GetCall", { id });
      }
  }
});
