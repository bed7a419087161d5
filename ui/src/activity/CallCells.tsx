import { Check, Flag } from "lucide-react";
import { memo, type ReactElement } from "react";

import { bytes, clientName, duration, moment } from "../components/format";
import { Status } from "../components/Status";
import { Found, Text } from "../components/Text";
import type { CallSummary } from "../hub/types";
import { OUTCOMES } from "./outcomes";

export function CallHeading(): ReactElement {
  return (
    <div className="call heading" aria-hidden>
      <span />
      <span>Time</span>
      <span className="optional">Client</span>
      <span>Server</span>
      <span>Call</span>
      <span className="number optional">Size</span>
      <span className="number">Took</span>
    </div>
  );
}

export const CallCells = memo(function CallCells({ call }: { call: CallSummary }): ReactElement {
  const { mark } = call;
  return (
    <>
      <Status look={OUTCOMES[call.outcome]} iconOnly />
      <span className="muted clip">{moment(call.time)}</span>
      <span className="optional muted clip">
        <Text>{clientName(call.client)}</Text>
      </span>
      <span className="clip">
        <Text>{call.server}</Text>
      </span>
      <span className="row">
        <span className="grow clip muted">
          <b>
            <Text>{call.tool ?? call.method}</Text>
          </b>
          <Found>{call.summary}</Found>
        </span>
        {mark && (
          <Status
            iconOnly
            look={
              mark.flagged
                ? { icon: Flag, tone: "warn", label: `Flagged ${mark.note}`.trim() }
                : { icon: Check, tone: "muted", label: "Reviewed" }
            }
          />
        )}
      </span>
      <span className="number optional muted">{bytes(call.reply_bytes)}</span>
      <span className="number muted">{duration(call.duration_ms)}</span>
    </>
  );
});
