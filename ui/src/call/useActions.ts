import {
  Cable,
  Check,
  Copy,
  EyeOff,
  Fence,
  Flag,
  FlagOff,
  FlaskConical,
  ListFilter,
} from "lucide-react";

import type { Action } from "../components/Menu";
import { term } from "../filter/terms";
import type { CallDetail } from "../hub/types";
import { useNavigation } from "../shell/navigation";
import { setMark, toggleFlag, toggleReviewed } from "./marks";
import { argumentsOf } from "./messages";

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
  const rule = (label: string, action: "ask" | "deny"): Action => ({
    label,
    icon: Fence,
    run: () => go.guard({ server, draft: [{ glob: subject, client: null, action }] }),
  });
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
      {
        label: `Hide this ${kind}`,
        icon: EyeOff,
        run: () => go.narrow(`-${term(kind, subject)}`),
      },
    ],
    tool === null
      ? []
      : [inspect, rule("Ask before this tool…", "ask"), rule("Deny this tool…", "deny")],
    [
      ...(mark?.flagged === false
        ? []
        : [{ label: "Mark as reviewed", icon: Check, run: () => toggleReviewed(call) }]),
      ...(mark?.flagged ? [] : [{ label: "Flag with a note", icon: Flag, run: flag }]),
      ...(mark
        ? [
            {
              label: "Remove the mark and its note",
              icon: FlagOff,
              run: () => setMark(id, null),
            },
          ]
        : []),
    ],
  ];
}
