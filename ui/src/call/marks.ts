import { MutationObserver } from "@tanstack/react-query";
import { useEffect, useSyncExternalStore } from "react";

import { ask } from "../hub/client";
import { queries } from "../hub/queries";
import type { Api, CallSummary, HubError } from "../hub/types";

/** Keys, buttons and menus all set marks, and share one place to show a failure. */
const marking = new MutationObserver(queries, {
  mutationFn: (request: Api["MarkCall"]["request"]) => ask("MarkCall", request),
});

/** A failure shows until another call is selected. */
export function useMarkError(selected: number | undefined): HubError | null {
  useEffect(() => {
    if (marking.getCurrentResult().isError) marking.reset();
  }, [selected]);
  return useSyncExternalStore(marking.subscribe, () => marking.getCurrentResult().error);
}

/** Without `flagged`, takes the mark off. Without `note`, keeps the one that is there. */
export function setMark(id: number, flagged: boolean | null, note: string | null = null): void {
  marking.mutate({ id, flagged, note }).catch(() => undefined);
}

/** A note is not lost to a key press: a call that has one stays marked. */
function toggle({ id, mark }: CallSummary, flagged: boolean): void {
  const off = mark?.note ? false : null;
  setMark(id, mark?.flagged === flagged ? off : flagged);
}

export const toggleFlag = (call: CallSummary): void => toggle(call, true);
export const toggleReviewed = (call: CallSummary): void => toggle(call, false);
