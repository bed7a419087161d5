import { createContext, useContext } from "react";

/** A call to make again, or a tool to try. */
export interface Trial {
  server: string;
  tool?: string;
  arguments?: string;
}

/** How one view leads to another. */
export interface Navigation {
  showCall: (id: number) => void;
  showCalls: (query: string) => void;
  /** Adds a term to the filter. */
  narrow: (term: string) => void;
  inspect: (trial: Trial) => void;
}

export const Navigator = createContext<Navigation | undefined>(undefined);

export const useNavigation = (): Navigation => useContext(Navigator) as Navigation;
