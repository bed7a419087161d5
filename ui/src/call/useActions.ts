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
import { t } from "../language";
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
    label: t("Open in the inspector"),
    icon: FlaskConical,
    run: () => go.inspect({ server, tool: subject, arguments: passed() }),
  };
  const rule = (label: string, action: "ask" | "deny"): Action => ({
    label,
    icon: Fence,
    run: () => go.draftRule(server, { glob: subject, client: null, action }),
  });
  const flag = (): void => {
    toggleFlag(call);
    go.showCall(id);
  };
  return [
    [
      copy(t("Copy the arguments"), passed),
      copy(t("Copy both messages"), () => [request, reply ?? ""].join("\n").trim()),
    ],
    [
      {
        label: t("Show this connection’s calls"),
        icon: Cable,
        run: () => go.showCalls(`connection:${call.connection}`),
      },
      {
        label: tool === null ? t("Show only this method") : t("Show only this tool"),
        icon: ListFilter,
        run: () => go.narrow(term(kind, subject)),
      },
      {
        label: tool === null ? t("Hide this method") : t("Hide this tool"),
        icon: EyeOff,
        run: () => go.narrow(`-${term(kind, subject)}`),
      },
    ],
    tool === null
      ? []
      : [inspect, rule(t("Ask before this tool…"), "ask"), rule(t("Deny this tool…"), "deny")],
    [
      ...(mark?.flagged === false
        ? []
        : [{ label: t("Mark as reviewed"), icon: Check, run: () => toggleReviewed(call) }]),
      ...(mark?.flagged ? [] : [{ label: t("Flag with a note"), icon: Flag, run: flag }]),
      ...(mark
        ? [
            {
              label: t("Remove the mark and its note"),
              icon: FlagOff,
              run: () => setMark(id, null),
            },
          ]
        : []),
    ],
  ];
}
