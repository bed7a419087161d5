import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactElement,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";

import { type Place, RowMenu } from "../call/CallMenu";
import { toggleFlag, toggleReviewed } from "../call/marks";
import type { CallSummary } from "../hub/types";
import { t } from "../language";
import { CallCells, CallHeading } from "./CallCells";

const ROW_HEIGHT = 28;
/** Until the list has been measured: the window, less the toolbar, timeline and heading. */
const likelyHeight = (): number => innerHeight - 160;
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
const MARKS: Record<string, (call: CallSummary) => void> = { r: toggleReviewed, f: toggleFlag };

interface Props {
  rows: CallSummary[];
  selected: number | undefined;
  onSelect: (id: number) => void;
  /** Present while older rows remain to be loaded. */
  onEarlier?: () => void;
  onFollowing: (following: boolean) => void;
}

export function CallList({
  rows,
  selected,
  onSelect,
  onEarlier,
  onFollowing,
}: Props): ReactElement {
  const scroller = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const [menu, setMenu] = useState<Place>();
  useEffect(() => {
    onFollowing(following);
    return () => onFollowing(true);
  }, [following, onFollowing]);
  /** The row at the top of the view, which must stay there when rows come or go above it. */
  const anchor = useRef({ id: 0, offset: 0, scrollTop: 0 });
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    // It opens at its end. Otherwise the top rows would be drawn first, unseen.
    initialOffset: () => Math.max(0, rows.length * ROW_HEIGHT - likelyHeight()),
    initialRect: { width: 0, height: likelyHeight() },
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
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const current = rows.findIndex((row) => row.id === selected);
    if (rows[current]) MARKS[event.key]?.(rows[current]);
    const move = MOVES[event.key];
    if (move === undefined) return;
    event.preventDefault();
    const index = Math.max(
      0,
      Math.min(rows.length - 1, (current < 0 ? rows.length : current) + move),
    );
    onSelect((rows[index] as CallSummary).id);
    virtual.scrollToIndex(index);
  }

  return (
    <div className="calls">
      <CallHeading />
      <div
        ref={scroller}
        className="scroller"
        role="listbox"
        aria-label={t("Calls")}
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
                aria-posinset={index + 1}
                aria-setsize={rows.length}
                aria-selected={call.id === selected}
                style={{ top: start, height: ROW_HEIGHT }}
                onClick={() => onSelect(call.id)}
                onContextMenu={(event) => {
                  event.preventDefault();
                  onSelect(call.id);
                  setMenu({ id: call.id, left: event.clientX, top: event.clientY });
                }}
              >
                <CallCells call={call} />
              </div>
            );
          })}
        </div>
      </div>
      {menu && (
        <RowMenu
          key={JSON.stringify(menu)}
          {...menu}
          onClosed={() => setMenu((open) => (open === menu ? undefined : open))}
        />
      )}
      {!following && (
        <button className="resume" onClick={() => setFollowing(true)}>
          <ArrowDown /> {t("Follow new calls")}
        </button>
      )}
    </div>
  );
}
