import { useCallback, useLayoutEffect, useRef, useState } from "react";

import { ask, observe } from "../hub/client";
import { type Calls, Feed, type Filter } from "./feed";

export interface LiveCalls extends Calls {
  /** The filter that `rows` answers, which lags the one asked for. */
  filter: Filter;
  isLoading: boolean;
  loadEarlier: () => void;
  setFollowing: (following: boolean) => void;
}

export function useCalls({ query, protocol }: Filter): LiveCalls {
  const [calls, setCalls] = useState<Calls & { filter: Filter }>({
    hasEarlier: false,
    filter: { query, protocol },
  });
  const feed = useRef<Feed>(undefined);
  // Before the first paint, so that the hub works while the window draws.
  useLayoutEffect(() => {
    const filter = { query, protocol };
    const current = new Feed(
      filter,
      (request) => ask("ListCalls", request, "calls"),
      (fresh) => setCalls((last) => (fresh.error ? { ...last, ...fresh } : { ...fresh, filter })),
    );
    feed.current = current;
    const stop = observe((event) => current.hear(event));
    return () => {
      stop();
      current.close();
    };
  }, [query, protocol]);
  return {
    ...calls,
    isLoading: !calls.error && calls.filter.query !== query,
    loadEarlier: () => feed.current?.loadEarlier(),
    setFollowing: useCallback((following) => feed.current?.setFollowing(following), []),
  };
}
