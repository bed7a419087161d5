import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useLayoutEffect, useRef, useState } from "react";

import { clientName, duration, moment } from "../components/format";
import { Status } from "../components/Status";
import { Text } from "../components/Text";
import type { CallSummary } from "../hub/types";
import { OUTCOMES } from "./outcomes";

const ROW_HEIGHT = 28;
const MOVES: Record<string, number> = {
  ArrowDown: 1,
  j: 1,
  ArrowUp: -1,
  k: -1,
  PageDown: 15,
  PageUp: -15,
  End: Infinity,
  Home: -Infinity,
};

interface Props {
  rows: CallSummary[];
  selected: number | undefined;
  onSelect: (id: number) => void;
  /** Present while older rows remain to be loaded. */
  onEarlier?: () => void;
}

export function CallList({ rows, selected, onSelect, onEarlier }: Props): ReactElement {
  const scroller = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  /** The row at the top of the view, which must stay there when rows come or go above it. */
  const anchor = useRef({ id: 0, offset: 0, scrollTop: 0 });
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  });

  useLayoutEffect(() => {
    if (!scroller.current) return;
    const index = following ? rows.length : rows.findIndex((row) => row.id >= anchor.current.id);
    scroller.current.scrollTop = index * ROW_HEIGHT + anchor.current.offset;
    anchor.current.scrollTop = scroller.current.scrollTop;
  }, [rows, following]);

  function onScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollTop === anchor.current.scrollTop) return;
    const id = rows[Math.floor(scrollTop / ROW_HEIGHT)]?.id ?? 0;
    anchor.current = { id, offset: scrollTop % ROW_HEIGHT, scrollTop };
    setFollowing(scrollHeight - scrollTop - clientHeight < ROW_HEIGHT / 2);
    if (scrollTop < 10 * ROW_HEIGHT) onEarlier?.();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const move = MOVES[event.key];
    if (move === undefined) return;
    event.preventDefault();
    const current = rows.findIndex((row) => row.id === selected);
    const index = Math.max(
      0,
      Math.min(rows.length - 1, (current < 0 ? rows.length : current) + move),
    );
    onSelect((rows[index] as CallSummary).id);
    virtual.scrollToIndex(index);
  }

  return (
    <div className="calls">
      <div className="call heading" aria-hidden>
        <span />
        <span>Time</span>
        <span className="client">Client</span>
        <span>Server</span>
        <span>Call</span>
        <span className="number">Took</span>
      </div>
      <div
        ref={scroller}
        className="scroller"
        role="listbox"
        aria-label="Calls"
        aria-activedescendant={selected === undefined ? undefined : `call-${selected}`}
        tabIndex={0}
        onScroll={(event) => onScroll(event.currentTarget)}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, start }) => {
            const call = rows[index] as CallSummary;
            return (
              <div
                key={call.id}
                id={`call-${call.id}`}
                className="call"
                role="option"
                aria-selected={call.id === selected}
                style={{ top: start, height: ROW_HEIGHT }}
                onClick={() => onSelect(call.id)}
              >
                <Cells call={call} />
              </div>
            );
          })}
        </div>
      </div>
      {!following && (
        <button className="resume" onClick={() => setFollowing(true)}>
          <ArrowDown /> Follow new calls
        </button>
      )}
    </div>
  );
}

function Cells({ call }: { call: CallSummary }): ReactElement {
  return (
    <>
      <Status look={OUTCOMES[call.outcome]} iconOnly />
      <span className="muted clip">{moment(call.time)}</span>
      <span className="client muted clip">
        <Text>{clientName(call.client)}</Text>
      </span>
      <span className="clip">
        <Text>{call.server}</Text>
      </span>
      <span className="clip muted">
        <b>
          <Text>{call.tool ?? call.method}</Text>
        </b>
        <Text>{call.summary}</Text>
      </span>
      <span className="number muted">{duration(call.duration_ms)}</span>
    </>
  );
}
