import type { MutationState } from "@tanstack/react-query";
import { type ReactElement, type ReactNode, useMemo } from "react";

import { OUTCOMES } from "../activity/outcomes";
import { Problem } from "../components/Notice";
import { Status } from "../components/Status";
import type { HubError, ToolResult } from "../hub/types";
import { t } from "../language";
import { Json } from "./json";
import { Result } from "./Payload";

interface Props {
  run: Pick<MutationState<ToolResult, HubError>, "status" | "data" | "error">;
  /** In place of the invitation to run it. */
  idle?: ReactNode;
  children?: ReactNode;
}

/** What became of a call that the user made. */
export function ToolOutput({ run: { status, data, error }, idle, children }: Props): ReactElement {
  const result = useMemo(() => data && new Json(data.json), [data]);
  return (
    <div className="stack" role="status" aria-label={t("Output")}>
      {status === "idle" &&
        (idle || <p className="muted">{t("Run it to see what a model would get.")}</p>)}
      {status === "pending" && <Status look={OUTCOMES.pending} />}
      {children}
      {error && <Problem error={error} />}
      {data && <Status look={OUTCOMES[data.is_error ? "error" : "ok"]} />}
      {result && <Result value={result} />}
    </div>
  );
}
