import { Cable, Check, Copy, EyeOff, Flag, FlagOff, FlaskConical, ListFilter } from "lucide-react";

import type { Action } from "../components/Menu";
import { term } from "../filter/terms";
import { ask } from "../hub/client";
import type { CallDetail, CallSummary, Mark } from "../hub/types";
import { useNavigation } from "../shell/navigation";
import { argumentsOf } from "./messages";

export const setMark = (id: number, mark: Mark | null): Promise<null> =>
  ask("MarkCall", { id, mark });

/** Flags a call, keeping its note, or takes the flag off. */
export const toggleFlag = ({ id, mark }: CallSummary): void =>
  void setMark(id, mark?.flagged ? null : { flagged: true, note: mark?.note ?? "" });

export const toggleReviewed = ({ id, mark }: CallSummary): void =>
  void setMark(id, mark?.flagged === false ? null : { flagged: false, note: mark?.note ?? "" });

/** What can be done with a call, from its row and from its pane. */
export function useActions({ call, request, reply }: CallDetail): Action[][] {
  const go = useNavigation();
  const { id, server, tool, mark } = call;
  const passed = (): string => argumentsOf(call.method, request).pretty();
  const copy = (label: string, text: () => string): Action => ({
    label,
    icon: Copy,
    run: () => void navigator.clipboard.writeText(text()),
  });
  const [kind, subject] = tool === null ? ["method", call.method] : ["tool", tool];
  const inspect: Action = {
    label: "Open in the inspector",
    icon: FlaskConical,
    run: () => go.inspect({ server, tool: subject, arguments: passed() }),
  };
  const flag = (): void => {
    toggleFlag(call);
    go.showCall(id);
  };
  return [
    [
      copy("Copy the arguments", passed),
      copy("Copy both messages", () => [request, reply ?? ""].join("\n").trim()),
    ],
    [
      {
        label: "Show this connection’s calls",
        icon: Cable,
        run: () => go.showCalls(`connection:${call.connection}`),
      },
      {
        label: `Show only this ${kind}`,
        icon: ListFilter,
        run: () => go.narrow(term(kind, subject)),
      },
      { label: `Hide this ${kind}`, icon: EyeOff, run: () => go.narrow(`-${term(kind, subject)}`) },
    ],
    tool === null ? [] : [inspect],
    [
      {
        label: mark?.flagged === false ? "Mark as not reviewed" : "Mark as reviewed",
        icon: Check,
        run: () => toggleReviewed(call),
      },
      mark?.flagged
        ? { label: "Remove the flag", icon: FlagOff, run: () => toggleFlag(call) }
        : { label: "Flag with a note", icon: Flag, run: flag },
    ],
  ];
}
