import { useMutation, type UseMutationResult } from "@tanstack/react-query";

import { ask, pickExportFile } from "../hub/client";
import type { HubError, Saving } from "../hub/types";
import type { Filter } from "./feed";

/** Asks for a file and saves the filter's calls in it. Gives `null` if none was picked. */
export function useExport(): UseMutationResult<Saving | null, HubError, Filter> {
  return useMutation({
    mutationFn: async (filter) => {
      const picked = await pickExportFile();
      return picked && ask("SaveLog", { ...filter, ...picked, progress: false });
    },
  });
}
