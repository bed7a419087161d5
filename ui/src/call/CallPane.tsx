import "./call.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Check, Ellipsis, Flag, X } from "lucide-react";
import { type ReactElement, useEffect, useRef } from "react";

import { OUTCOMES } from "../activity/outcomes";
import { Problem } from "../components/Notice";
import { Status } from "../components/Status";
import { Text } from "../components/Text";
import { hubQuery } from "../hub/queries";
import { t } from "../language";
import { CallMenu } from "./CallMenu";
import { Cards } from "./Cards";
import { MarkNote } from "./MarkNote";
import { toggleFlag, toggleReviewed } from "./marks";

export default function CallPane({
  id,
  onClose,
}: {
  id: number;
  onClose: () => void;
}): ReactElement {
  // The last call stays up while the next loads, so that cards keep their folds and do not flash.
  const { data: detail, error } = useQuery({
    ...hubQuery("GetCall", { id }),
    placeholderData: keepPreviousData,
  });
  const call = detail?.call;
  const cards = useRef<HTMLDivElement>(null);
  useEffect(() => {
    cards.current?.scrollTo(0, 0);
    cards.current?.querySelector("mark")?.scrollIntoView({ block: "center" });
  }, [call?.id]);
  return (
    <aside className="pane" aria-label={t("Call")}>
      <header className="toolbar row">
        <h2 className="clip">{call && <Text>{call.tool ?? call.method}</Text>}</h2>
        <span className="row outcome">{call && <Status look={OUTCOMES[call.outcome]} />}</span>
        {call && (
          <>
            <button
              className="quiet"
              aria-label={t("Reviewed")}
              title={t("Mark as reviewed (R)")}
              aria-pressed={call.mark?.flagged === false}
              onClick={() => toggleReviewed(call)}
            >
              <Check />
            </button>
            <button
              className="quiet"
              aria-label={t("Flag")}
              title={t("Flag (F)")}
              aria-pressed={call.mark?.flagged === true}
              onClick={() => toggleFlag(call)}
            >
              <Flag />
            </button>
            <CallMenu detail={detail}>
              <button className="quiet" aria-label={t("Actions")} title={t("Actions")}>
                <Ellipsis />
              </button>
            </CallMenu>
          </>
        )}
        <button
          className="quiet"
          aria-label={t("Close")}
          title={t("Close (Esc)")}
          onClick={onClose}
        >
          <X />
        </button>
      </header>
      {call?.mark && (
        <MarkNote key={`${call.id} ${call.mark.note}`} id={call.id} mark={call.mark} />
      )}
      <div ref={cards} className="cards">
        {error && (
          <div className="padded">
            <Problem error={error} />
          </div>
        )}
        {detail === null && (
          <p className="padded muted">{t("This call is no longer in the log.")}</p>
        )}
        {detail && <Cards detail={detail} />}
      </div>
    </aside>
  );
}
