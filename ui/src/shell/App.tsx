import "./shell.css";

import { useQuery } from "@tanstack/react-query";
import {
  lazy,
  type ReactElement,
  Suspense,
  useDeferredValue,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";

import { Activity } from "../activity/Activity";
import type { Filter } from "../activity/feed";
import { useCalls } from "../activity/useCalls";
import { Problem } from "../components/Notice";
import { useKey } from "../components/useKey";
import { finish, join } from "../filter/terms";
import { HeldCalls } from "../guard/HeldCalls";
import { onPlaceWanted } from "../hub/client";
import { hubQuery } from "../hub/queries";
import type { RuleEdit } from "../hub/types";
import { HubDown } from "./HubDown";
import { type Guarding, type Navigation, Navigator, type Trial } from "./navigation";
import { OtherView } from "./OtherView";
import { Palette } from "./Palette";
import { Sidebar } from "./Sidebar";
import type { View } from "./views";

const Welcome = lazy(() => import("../welcome/Welcome"));

const EVERY_CALL: Filter = { query: "", protocol: false };

export function App(): ReactElement {
  const [view, setView] = useState<View>("Activity");
  const [filter, setFilter] = useState(EVERY_CALL);
  const [selected, setSelected] = useState<number>();
  const [trial, setTrial] = useState<Trial>({ server: "mini-cc" });
  const [guarded, setGuarded] = useState("mini-cc");
  const [drafts, setDrafts] = useState(new Map<string, RuleEdit[]>());
  const draft = drafts.get(guarded);
  const guarding = useMemo((): Guarding => ({ server: guarded, draft }), [guarded, draft]);
  const [isAdding, setAdding] = useState(false);
  const [showsPalette, setShowsPalette] = useState(false);
  const main = useRef<HTMLElement>(null);
  const status = useQuery(hubQuery("GetStatus", {}));
  const calls = useCalls(filter);

  const isFirstRun =
    calls.rows?.length === 0 &&
    !calls.filter.query &&
    !calls.filter.protocol &&
    filter === EVERY_CALL;
  // Deferred, so that a view's code loads behind the last view. React keeps a fallback for 300 ms.
  const shown = useDeferredValue(view);
  const isWelcoming = useDeferredValue(isFirstRun);
  const [wasFirstRun, setWasFirstRun] = useState(false);
  if (wasFirstRun !== isFirstRun) {
    setWasFirstRun(isFirstRun);
    // The very first call is what a newcomer is waiting to see.
    if (!isFirstRun) setSelected(selected ?? calls.rows?.[0]?.id);
  }

  const navigation = useMemo((): Navigation => {
    return {
      show: setView,
      addServer() {
        setAdding(true);
        setView("Servers");
      },
      showCall(id) {
        setView("Activity");
        setSelected(id);
      },
      showCalls(query) {
        // The figures that lead here count no protocol messages.
        setFilter({ query: join([...new Set(finish(query))]), protocol: false });
        setSelected(undefined);
        setView("Activity");
      },
      narrow: (term) =>
        setFilter((last) => ({
          ...last,
          query: join([...new Set([...finish(last.query), term])]),
        })),
      draftRule(server, edit) {
        const isOther = ({ glob, client }: RuleEdit): boolean =>
          glob !== edit.glob || client !== edit.client;
        setDrafts((last) =>
          new Map(last).set(server, [...(last.get(server) ?? []).filter(isOther), edit]),
        );
        setGuarded(server);
        setView("Guard rails");
      },
      discardDraft: (server) => setDrafts((last) => new Map(last).set(server, [])),
      guard(server) {
        setGuarded(server);
        setView("Guard rails");
      },
      inspect(wanted) {
        setTrial(wanted);
        setView("Inspector");
      },
    };
  }, []);
  useEffect(
    () =>
      onPlaceWanted((place) => {
        if (place === "clients") navigation.show("Clients");
        else if ("call" in place) navigation.showCall(place.call);
        else navigation.guard(place.guard);
      }),
    [navigation],
  );
  useKey("Mod-k", () => setShowsPalette(true));
  // Whatever had the focus may have gone with the last view.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus();
  }, [shown, showsPalette]);

  function content(): ReactElement | null {
    if (status.error) return <HubDown error={status.error} />;
    if (shown !== "Activity")
      return <OtherView view={shown} {...{ trial, guarding, isAdding }} onAdding={setAdding} />;
    if (isWelcoming) return <Welcome />;
    if (isFirstRun) return null;
    if (!calls.rows && !calls.error) return null;
    return (
      <Activity
        calls={calls}
        filter={filter}
        onFilter={setFilter}
        selected={selected}
        onSelect={setSelected}
      />
    );
  }

  return (
    <div className="shell">
      <Sidebar
        view={view}
        onView={setView}
        onReview={navigation.guard}
        onPalette={() => setShowsPalette(true)}
        hubIsDown={status.isError}
      />
      <main tabIndex={-1} ref={main}>
        {!status.error &&
          status.data?.problems.map((problem) => (
            <div key={problem.code} className="banner">
              <Problem error={problem} />
            </div>
          ))}
        {!status.error && <HeldCalls selected={selected} />}
        <div className="view">
          <Navigator value={navigation}>
            <Suspense>{content()}</Suspense>
            {showsPalette && <Palette onClose={() => setShowsPalette(false)} />}
          </Navigator>
        </div>
      </main>
    </div>
  );
}
