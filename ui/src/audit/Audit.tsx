import { useMutation, useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { rich, t } from "../language";
import { Changes } from "./Changes";
import { Verdict } from "./Verdict";

const SHOWN = 200;

export default function Audit(): ReactElement {
  const changes = useQuery(hubQuery("ListChanges", { limit: SHOWN }));
  const check = useMutation({ mutationFn: () => ask("VerifyLog", {}) });
  const problem = changes.error ?? check.error;
  return (
    <Page
      title={t("Audit")}
      about={t("Calls and changes form a hash chain, which shows if one was edited or removed.")}
      actions={
        <button disabled={check.isPending} onClick={() => check.mutate()}>
          <ShieldCheck /> {check.isPending ? t("Verifying…") : t("Verify")}
        </button>
      }
    >
      {problem && <Problem error={problem} />}
      {check.data && <Verdict verdict={check.data} />}
      {changes.data && <Changes changes={changes.data} />}
      {changes.data?.length === SHOWN && (
        <p className="muted">
          {rich("{command} shows the earlier ones.", {
            command: <code>mcp-tray changes --limit 0</code>,
          })}
        </p>
      )}
    </Page>
  );
}
