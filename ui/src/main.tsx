import "./theme.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";

import { followHub } from "./hub/client";
import { queries } from "./hub/queries";
import { TAG } from "./language";
import { App } from "./shell/App";

document.documentElement.lang = TAG;

// Listening comes first, so that no change falls between an answer and the events after it.
void followHub().then(() => {
  createRoot(document.getElementById("root") as HTMLElement).render(
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>,
  );
});
