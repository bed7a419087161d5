import "./shell.css";

import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactElement, Suspense, useEffect, useMemo, useRef, useState } from "react";

import { Activity } from "../activity/Activity";
import type { Filter } from "../activity/feed";
import { useCalls } from "../activity/useCalls";
import { Audit } from "../audit/Audit";
import { Clients } from "../clients/Clients";
import { Problem } from "../components/Notice";
import { finish, join } from "../filter/terms";
import { GuardRails } from "../guard/GuardRails";
import { HeldCalls } from "../guard/HeldCalls";
import { onPlaceWanted } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { Overview } from "../overview/Overview";
import { Servers } from "../servers/Servers";
import { Settings } from "../settings/Settings";
import { Welcome } from "../welcome/Welcome";
import { HubDown } from "./HubDown";
import { type Guarding, type Navigation, Navigator, type Trial } from "./navigation";
import { Palette } from "./Palette";
import { Sidebar } from "./Sidebar";
import type { View } from "./views";

// Their editor is most of the code that the window could load.
const MiniCc = lazy(() => import("../mini-cc/MiniCc"));
const Inspector = lazy(() => import("../inspector/Inspector"));

const EVERY_CALL: Filter = { query: "", protocol: false };

export function App(): ReactElement {
  const [view, setView] = useState<View>("Activity");
  const [filter, setFilter] = useState(EVERY_CALL);
  const [selected, setSelected] = useState<number>();
  const [trial, setTrial] = useState<Trial>({ server: "mini-cc" });
  const [guarding, setGuarding] = useState<Guarding>({ server: "mini-cc" });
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
  const [wasFirstRun, setWasFirstRun] = useState(false);
  if (wasFirstRun !== isFirstRun) {
    setWasFirstRun(isFirstRun);
    // The very first call is what a newcomer is waiting to see.
    if (!isFirstRun) setSelected(selected ?? calls.rows?.[0]?.id);
  }

  const navigation = useMemo((): Navigation => {
    const filterBy = (terms: (query: string) => string[]): void => {
      setFilter((last) => ({ ...last, query: join([...new Set(terms(last.query))]) }));
      setView("Activity");
    };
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
        filterBy(() => finish(query));
        setSelected(undefined);
      },
      narrow: (term) => filterBy((query) => [...finish(query), term]),
      guard(wanted) {
        setGuarding(wanted);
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
        else navigation.guard({ server: place.guard });
      }),
    [navigation],
  );
  useEffect(() => {
    const open = (event: KeyboardEvent): void => {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setShowsPalette(true);
    };
    addEventListener("keydown", open);
    return () => removeEventListener("keydown", open);
  }, []);

  // Whatever had the focus may have gone with the last view.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus();
  }, [view, showsPalette]);

  function content(): ReactElement | null {
    if (status.error) return <HubDown error={status.error} />;
    if (view === "Servers") return <Servers isAdding={isAdding} onAdding={setAdding} />;
    if (view === "Overview") return <Overview />;
    if (view === "Guard rails") return <GuardRails key={guarding.server} {...guarding} />;
    if (view === "Inspector") return <Inspector trial={trial} />;
    if (view === "Clients") return <Clients />;
    if (view === "mini-cc") return <MiniCc />;
    if (view === "Audit") return <Audit />;
    if (view === "Settings") return <Settings />;
    if (isFirstRun) return <Welcome />;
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
        onReview={(server) => navigation.guard({ server })}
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
