import { useMutation, useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { Changes } from "./Changes";
import { Verdict } from "./Verdict";

const SHOWN = 200;

export function Audit({ onShowCall }: { onShowCall: (id: number) => void }): ReactElement {
  const changes = useQuery(hubQuery("ListChanges", { limit: SHOWN }));
  const check = useMutation({ mutationFn: () => ask("VerifyLog", {}) });
  const problem = changes.error ?? check.error;
  return (
    <div className="page">
      <div className="stack">
        <header className="row">
          <div className="grow">
            <h1>Audit</h1>
            <p className="muted">
              Calls and changes form a hash chain, which shows if one was edited or removed.
            </p>
          </div>
          <button disabled={check.isPending} onClick={() => check.mutate()}>
            <ShieldCheck /> {check.isPending ? "Verifying…" : "Verify"}
          </button>
        </header>
        {problem && <Problem error={problem} />}
        {check.data && <Verdict verdict={check.data} onShowCall={onShowCall} />}
        {changes.data && <Changes changes={changes.data} />}
        {changes.data?.length === SHOWN && (
          <p className="muted">
            <code>mcp-tray changes --limit 0</code> shows the earlier ones.
          </p>
        )}
      </div>
    </div>
  );
}
