import { createContext, useContext } from "react";

import type { RuleEdit } from "../hub/types";
import type { View } from "./views";

/** A call to make again, or a tool to try. */
export interface Trial {
  server: string;
  tool?: string;
  arguments?: string;
}

/** A server's guard rails, with rules that are not applied yet. */
export interface Guarding {
  server: string;
  draft?: RuleEdit[];
}

/** How one view leads to another. */
export interface Navigation {
  show: (view: View) => void;
  addServer: () => void;
  showCall: (id: number) => void;
  showCalls: (query: string) => void;
  /** Adds a term to the filter. */
  narrow: (term: string) => void;
  inspect: (trial: Trial) => void;
  /** Adds a rule to the draft for this server. */
  draftRule: (server: string, edit: RuleEdit) => void;
  discardDraft: (server: string) => void;
  guard: (server: string) => void;
}

export const Navigator = createContext<Navigation | undefined>(undefined);

export const useNavigation = (): Navigation => useContext(Navigator) as Navigation;
