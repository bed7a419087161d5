import type { ReactElement } from "react";

import { duration } from "../components/format";
import { Text } from "../components/Text";
import { counted, t } from "../language";
import type { Json } from "../payload/json";

const LONGEST = 2000;

/** Progress and log messages, in the order in which they came. */
export function Notifications({ list }: { list: Json }): ReactElement {
  return (
    <ol className="notifications">
      {list.items.map((entry, index) => {
        const [kind, text] = describe(entry);
        const after = entry.at("after_ms");
        return (
          <li key={index}>
            <span className="muted number">{after && `+${duration(Number(after.text))}`}</span>
            <span className="muted">
              <Text>{kind.slice(0, 24)}</Text>
            </span>
            <span>
              <Text>{text.slice(0, LONGEST)}</Text>
            </span>
          </li>
        );
      })}
    </ol>
  );
}

function describe(entry: Json): [kind: string, text: string] {
  const remark = entry.at("guard")?.string;
  if (remark) return [t("guard"), remark];
  const leftOut = entry.at("left_out");
  if (leftOut)
    return [
      "",
      counted(Number(leftOut.text), "1 more message, not kept", "{count} more messages, not kept"),
    ];
  const [progress, total, message, level, data] = ["progress", "total", "message", "level", "data"]
    .map((key) => entry.at("message", "params", key))
    .map((value) => value && (value.string ?? value.text));
  if (progress === undefined) return [level ?? t("log"), data ?? ""];
  return [total ? t("{done} of {total}", { done: progress, total }) : progress, message ?? ""];
}
