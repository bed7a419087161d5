import { Check, Flag } from "lucide-react";
import { memo, type ReactElement } from "react";

import { bytes, clientName, duration, moment } from "../components/format";
import { Status } from "../components/Status";
import { Found, Text } from "../components/Text";
import type { CallSummary } from "../hub/types";
import { t } from "../language";
import { OUTCOMES } from "./outcomes";

export function CallHeading(): ReactElement {
  return (
    <div className="call heading" aria-hidden>
      <span />
      <span>{t("Time")}</span>
      <span className="optional">{t("Client")}</span>
      <span>{t("Server")}</span>
      <span>{t("Call")}</span>
      <span className="number optional">{t("Size")}</span>
      <span className="number">{t("Took")}</span>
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
                ? {
                    icon: Flag,
                    tone: "warn",
                    label: t("Flagged {note}", { note: mark.note }).trim(),
                  }
                : { icon: Check, tone: "muted", label: t("Reviewed") }
            }
          />
        )}
      </span>
      <span className="number optional muted">{bytes(call.reply_bytes)}</span>
      <span className="number muted">{duration(call.duration_ms)}</span>
    </>
  );
});
