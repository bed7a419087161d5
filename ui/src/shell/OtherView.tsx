import { lazy, memo, type ReactElement } from "react";
import type { Guarding, Trial } from "./navigation";
import type { View } from "./views";

// The window opens on Activity, and loads each of these when it is first shown.
const Audit = lazy(() => import("../audit/Audit"));
const Clients = lazy(() => import("../clients/Clients"));
const GuardRails = lazy(() => import("../guard/GuardRails"));
const Inspector = lazy(() => import("../inspector/Inspector"));
const MiniCc = lazy(() => import("../mini-cc/MiniCc"));
const Overview = lazy(() => import("../overview/Overview"));
const Servers = lazy(() => import("../servers/Servers"));
const Settings = lazy(() => import("../settings/Settings"));

interface Props {
  view: Exclude<View, "Activity">;
  trial: Trial;
  guarding: Guarding;
  isAdding: boolean;
  onAdding: (isAdding: boolean) => void;
}

/** Memoised, so that calls streaming in do not redraw it. */
export const OtherView = memo(function OtherView(props: Props): ReactElement {
  const { view, trial, guarding, isAdding, onAdding } = props;
  return {
    Audit: <Audit />,
    Clients: <Clients />,
    "Guard rails": <GuardRails key={guarding.server} {...guarding} />,
    Inspector: <Inspector trial={trial} />,
    "mini-cc": <MiniCc />,
    Overview: <Overview />,
    Servers: <Servers isAdding={isAdding} onAdding={onAdding} />,
    Settings: <Settings />,
  }[view];
});
