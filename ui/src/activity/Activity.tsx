import "./activity.css";

import { useQuery } from "@tanstack/react-query";
import { Inbox, SearchX } from "lucide-react";
import { lazy, type ReactElement, useDeferredValue, useMemo, useState } from "react";

import { useMarkError } from "../call/marks";
import { Empty } from "../components/Empty";
import { Problem } from "../components/Notice";
import { patternOf, Searched } from "../components/searched";
import { useKey } from "../components/useKey";
import { FilterBar } from "../filter/FilterBar";
import { SavedFilters } from "../filter/SavedFilters";
import { during, split } from "../filter/terms";
import { hubQuery } from "../hub/queries";
import type { HubError } from "../hub/types";
import { t } from "../language";
import { CallList } from "./CallList";
import { ExportButton } from "./ExportButton";
import type { Filter } from "./feed";
import { Timeline } from "./Timeline";
import type { LiveCalls } from "./useCalls";

const CallPane = lazy(() => import("../call/CallPane"));

interface Props {
  calls: LiveCalls;
  filter: Filter;
  onFilter: (filter: Filter) => void;
  selected: number | undefined;
  onSelect: (id: number | undefined) => void;
}

export function Activity({ calls, filter, onFilter, selected, onSelect }: Props): ReactElement {
  const { data: words } = useQuery(hubQuery("ListWords", { query: calls.filter.query }));
  const searched = useMemo(() => patternOf(words ?? []), [words]);
  const [exportError, setExportError] = useState<HubError>();
  const markError = useMarkError(selected);
  // A term that is still being typed is not a mistake yet.
  const isTyping = calls.error?.code === "invalid_input" && split(filter.query).draft !== "";
  const problem = (isTyping ? undefined : calls.error) ?? exportError ?? markError;
  const setQuery = (query: string): void => onFilter({ ...filter, query });
  const opened = useDeferredValue(selected);
  useKey("Escape", () => onSelect(undefined));

  return (
    <Searched value={searched}>
      <div className="activity">
        <section className="log" aria-label={t("Activity")} aria-busy={calls.isLoading}>
          <div className="toolbar row">
            <FilterBar query={filter.query} onChange={setQuery} />
            <SavedFilters query={filter.query} onChange={setQuery} />
            <ExportButton filter={filter} onError={setExportError} />
            <label className="row muted" title={t("Also show handshakes, lists and pings")}>
              <input
                type="checkbox"
                aria-label={t("Protocol")}
                checked={filter.protocol}
                onChange={(event) => onFilter({ ...filter, protocol: event.target.checked })}
              />
              <span>{t("Protocol")}</span>
            </label>
          </div>
          {problem && (
            <div className="padded">
              <Problem error={problem} />
            </div>
          )}
          {(isTyping || !calls.error) && calls.rows?.length === 0 && (
            <NoCalls onClear={calls.filter.query ? () => setQuery("") : undefined} />
          )}
          {(isTyping || !calls.error) && !!calls.rows?.length && (
            <>
              <Timeline
                filter={calls.filter}
                onRange={(since, until) => setQuery(during(filter.query, since, until))}
              />
              <CallList
                key={JSON.stringify(calls.filter)}
                rows={calls.rows}
                selected={selected}
                onSelect={onSelect}
                onEarlier={calls.hasEarlier ? calls.loadEarlier : undefined}
                onFollowing={calls.setFollowing}
              />
            </>
          )}
        </section>
        {opened !== undefined && <CallPane id={opened} onClose={() => onSelect(undefined)} />}
      </div>
    </Searched>
  );
}

function NoCalls({ onClear }: { onClear?: () => void }): ReactElement {
  return onClear ? (
    <Empty
      icon={SearchX}
      title={t("No calls match")}
      text={t("Every term of the filter has to hold.")}
    >
      <button onClick={onClear}>{t("Clear the filter")}</button>
    </Empty>
  ) : (
    <Empty
      icon={Inbox}
      title={t("No calls yet")}
      text={t("Ask your client to use a tool, and the call appears here as it happens.")}
    />
  );
}
