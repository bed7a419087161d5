import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type PointerEvent, type ReactElement, useState } from "react";

import { hubQuery } from "../hub/queries";
import { counted, type English, LOCALE, numeral, t } from "../language";
import type { Filter } from "./feed";

const MINUTE = 60_000;
const TICKS = 3;

interface Props {
  filter: Filter;
  /** Milliseconds since 1970. */
  onRange: (since: number, until: number) => void;
}

export function Timeline({ filter, onRange }: Props): ReactElement {
  const { data } = useQuery({
    ...hubQuery("GetTimeline", filter, "timeline"),
    placeholderData: keepPreviousData,
  });
  // Times and not bars, because calls that arrive during a drag move the bars.
  const [dragged, setDragged] = useState<number>();
  const [pointed, setPointed] = useState<number>();
  if (!data?.calls.length) return <div className="timeline" />;

  const { start, step, calls, failures, is_partial } = data;
  const clock = new Intl.DateTimeFormat(LOCALE, {
    ...(new Date(start).toDateString() !== new Date().toDateString() && {
      month: "short",
      day: "numeric",
    }),
    hour: "2-digit",
    minute: "2-digit",
    second: step < MINUTE ? "2-digit" : undefined,
    hourCycle: "h23",
  });
  const ends = [dragged ?? pointed, pointed].filter((time) => time !== undefined);
  const [since, until] = [Math.min(...ends), Math.max(...ends) + step];
  const isPicked = (bar: number): boolean =>
    start + bar * step >= since && start + bar * step < until;
  const sum = (counts: number[]): number =>
    counts.reduce((all, some, bar) => all + (ends.length === 0 || isPicked(bar) ? some : 0), 0);
  const totals = (one: English, many: English): string =>
    counted(sum(calls), one, many, { failed: numeral(sum(failures)) });
  const tallest = Math.max(1, ...calls);
  const height = (some = 0): string => (some ? `max(2px, ${(100 * some) / tallest}%)` : "0");

  function timeAt({ currentTarget, clientX }: PointerEvent): number {
    const { left, width } = currentTarget.getBoundingClientRect();
    const bar = Math.floor(((clientX - left) / width) * calls.length);
    return start + step * Math.max(0, Math.min(calls.length - 1, bar));
  }

  return (
    <div className="timeline">
      <p className="row muted">
        <span className="grow clip">
          {is_partial && ends.length === 0
            ? totals(
                "The newest 1 call, {failed} failed",
                "The newest {count} calls, {failed} failed",
              )
            : totals("1 call, {failed} failed", "{count} calls, {failed} failed")}
        </span>
        <span className="clip">
          {ends.length > 0 ? clock.formatRange(since, until) : t("Drag to pick a range")}
        </span>
      </p>
      <div
        className="bars"
        role="img"
        aria-label={totals(
          "Timeline of 1 call, {failed} failed",
          "Timeline of {count} calls, {failed} failed",
        )}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setDragged(timeAt(event));
          setPointed(timeAt(event));
        }}
        onPointerMove={(event) => setPointed(timeAt(event))}
        onPointerLeave={() => setPointed(undefined)}
        onLostPointerCapture={() => setDragged(undefined)}
        onPointerUp={() => dragged !== undefined && onRange(since, until)}
      >
        {calls.map((some, bar) => (
          <div key={bar} className={isPicked(bar) ? "picked" : undefined}>
            <div style={{ height: height(some) }} />
            <div className="failed" style={{ height: height(failures[bar]) }} />
          </div>
        ))}
      </div>
      <p className="ticks muted" aria-hidden>
        {calls.map((_, bar) => (
          <span key={bar}>
            {bar % Math.ceil(calls.length / TICKS) === 0 && (
              <time>{clock.format(start + bar * step)}</time>
            )}
          </span>
        ))}
      </p>
    </div>
  );
}
