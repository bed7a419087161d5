import { useMutation } from "@tanstack/react-query";
import { Check, Download } from "lucide-react";
import { type ReactElement, useState } from "react";

import { exportCalls } from "../hub/client";
import type { HubError, Saving } from "../hub/types";
import { counted, t } from "../language";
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
      aria-label={shown ? undefined : t("Export")}
      title={t("Export the calls that match as CSV, JSON Lines or HTML")}
      disabled={saving.isPending}
      onClick={() => saving.mutate(filter)}
    >
      {shown?.is_done ? <Check /> : <Download />}
      {shown &&
        (shown.is_done
          ? counted(shown.calls, "Saved 1 call", "Saved {count} calls")
          : counted(shown.calls, "Saving… 1 call", "Saving… {count} calls"))}
    </button>
  );
}
