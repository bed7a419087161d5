import { useMutation } from "@tanstack/react-query";
import { Check, Download } from "lucide-react";
import { type ReactElement, useState } from "react";

import { count } from "../components/format";
import { exportCalls } from "../hub/client";
import type { HubError, Saving } from "../hub/types";
import type { Filter } from "./feed";

interface Props {
  filter: Filter;
  onError: (error: HubError | undefined) => void;
}

export function ExportButton({ filter, onError }: Props): ReactElement {
  const [progress, setProgress] = useState<Saving>();
  const saving = useMutation({
    mutationFn: (chosen: Filter) => exportCalls(chosen, setProgress),
    onMutate: () => setProgress(undefined),
    onSettled: (_, error) => onError(error ?? undefined),
  });
  const isCurrent = saving.isPending || (saving.isSuccess && saving.variables === filter);
  const shown = isCurrent ? progress : undefined;
  return (
    <button
      className="quiet"
      aria-label={shown ? undefined : "Export"}
      title="Export the calls that match as CSV, JSON Lines or HTML"
      disabled={saving.isPending}
      onClick={() => saving.mutate(filter)}
    >
      {shown?.is_done ? <Check /> : <Download />}
      {shown && `${shown.is_done ? "Saved" : "Saving…"} ${count(shown.calls, "call")}`}
    </button>
  );
}
