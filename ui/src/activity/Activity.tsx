import "./activity.css";

import { Download, Inbox, Search, SearchX } from "lucide-react";
import { type ReactElement, useEffect, useRef } from "react";

import { Empty } from "../components/Empty";
import { count } from "../components/format";
import { Problem } from "../components/Notice";
import { CallList } from "./CallList";
import { CallPane } from "./CallPane";
import type { Filter } from "./feed";
import type { LiveCalls } from "./useCalls";
import { useExport } from "./useExport";

interface Props {
  calls: LiveCalls;
  filter: Filter;
  onFilter: (filter: Filter) => void;
  selected: number | undefined;
  onSelect: (id: number | undefined) => void;
}

export function Activity({ calls, filter, onFilter, selected, onSelect }: Props): ReactElement {
  const search = useRef<HTMLInputElement>(null);
  const saving = useExport();
  const problem = calls.error ?? saving.error;
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key === "Escape") onSelect(undefined);
      if (event.key === "f" && (event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        search.current?.select();
      }
    };
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, [onSelect]);

  return (
    <div className="activity">
      <section className="log" aria-label="Activity">
        <div className="toolbar row">
          <label className="search row grow">
            <Search />
            <input
              ref={search}
              className="grow"
              aria-label="Filter calls"
              placeholder="Search, or filter: outcome:error since:1h"
              title="server: tool: client: method: outcome: since: until: slower: A leading minus negates."
              spellCheck={false}
              value={filter.query}
              onChange={(event) => onFilter({ ...filter, query: event.target.value })}
            />
          </label>
          <label className="row muted" title="Also show handshakes, lists and pings">
            <input
              type="checkbox"
              checked={filter.protocol}
              onChange={(event) => onFilter({ ...filter, protocol: event.target.checked })}
            />
            Protocol
          </label>
          <button
            className="quiet"
            title="Save the calls that match as CSV, JSON Lines or HTML"
            disabled={saving.isPending}
            onClick={() => saving.mutate(filter)}
          >
            <Download />
            {saving.data && saving.variables === filter
              ? `Saved ${count(saving.data.calls, "call")}`
              : "Export…"}
          </button>
        </div>
        {problem && (
          <div className="padded">
            <Problem error={problem} />
          </div>
        )}
        {calls.rows?.length === 0 &&
          (calls.filter.query ? (
            <Empty
              icon={SearchX}
              title="No calls match"
              text="Every term of the filter has to hold."
            >
              <button onClick={() => onFilter({ ...filter, query: "" })}>Clear the filter</button>
            </Empty>
          ) : (
            <Empty
              icon={Inbox}
              title="No calls yet"
              text="Ask your client to use a tool, and the call appears here as it happens."
            />
          ))}
        {!!calls.rows?.length && (
          <CallList
            key={JSON.stringify(calls.filter)}
            rows={calls.rows}
            selected={selected}
            onSelect={onSelect}
            onEarlier={calls.hasEarlier ? calls.loadEarlier : undefined}
          />
        )}
      </section>
      {selected !== undefined && <CallPane id={selected} onClose={() => onSelect(undefined)} />}
    </div>
  );
}
