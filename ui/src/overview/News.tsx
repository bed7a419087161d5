import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useEffect } from "react";

import { dateAndTime } from "../components/format";
import { Text } from "../components/Text";
import { timeText } from "../filter/terms";
import { hubQuery } from "../hub/queries";
import { counted, numeral, t } from "../language";
import { useNavigation } from "../shell/navigation";

const KEY = "overview-seen";
const MOST_NAMED = 6;

/** Read once a window, so that following a link and coming back is the same visit. */
const lastVisit = Number(localStorage.getItem(KEY));

export function News(): ReactElement | null {
  const go = useNavigation();
  const { data: news, dataUpdatedAt } = useQuery({
    ...hubQuery("GetNews", { since: new Date(lastVisit).toISOString() }),
    enabled: lastVisit > 0,
  });
  useEffect(() => localStorage.setItem(KEY, String(Date.now())), [dataUpdatedAt]);
  if (!news) return null;

  const { total, tools } = news;
  const link = (text: string, query = ""): ReactElement => (
    <button
      key={query}
      className="link accent"
      onClick={() => go.showCalls(`${query} since:${timeText(lastVisit)}`)}
    >
      <Text>{text}</Text>
    </button>
  );
  return (
    <section className="card news" aria-label={t("Since your last visit")}>
      <div className="stack">
        <p className="row">
          <b>{t("Since your last visit")}</b>
          <span className="muted grow">{dateAndTime(lastVisit)}</span>
          {total.calls > 0 ? link(counted(total.calls, "1 call", "{count} calls")) : t("No calls")}
          {total.failures > 0 &&
            link(t("{count} failed", { count: numeral(total.failures) }), "is:failed")}
        </p>
        {tools.length > 0 && (
          <p className="row">
            <span className="muted">{t("Called for the first time")}</span>
            {tools.slice(0, MOST_NAMED).map((tool) => link(tool.name, tool.query))}
            {tools.length > MOST_NAMED && (
              <span className="muted">
                {t("and {count} more", { count: tools.length - MOST_NAMED })}
              </span>
            )}
          </p>
        )}
      </div>
    </section>
  );
}
