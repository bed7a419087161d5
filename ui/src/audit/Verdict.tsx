import { CircleCheck } from "lucide-react";
import type { ReactElement } from "react";

import { Notice } from "../components/Notice";
import { Status } from "../components/Status";
import type { Verdict as Result } from "../hub/types";
import { counted, rich, t } from "../language";
import { useNavigation } from "../shell/navigation";

export function Verdict({ verdict: { calls, head, flaw } }: { verdict: Result }): ReactElement {
  const go = useNavigation();
  if (flaw) {
    const { call, text } = flaw;
    return (
      <Notice bad>
        <div className="row">
          <p className="grow">{t("The chain is broken. {flaw}", { flaw: text })}</p>
          {call !== null && <button onClick={() => go.showCall(call)}>{t("Show the call")}</button>}
        </div>
      </Notice>
    );
  }
  const label = counted(
    calls,
    "The chain is whole, with 1 call",
    "The chain is whole, with {count} calls",
  );
  return (
    <section className="card">
      <div className="stack">
        <Status look={{ icon: CircleCheck, tone: "good", label }} />
        <p className="muted">{rich("Last hash: {hash}", { hash: <code>{head}</code> })}</p>
      </div>
    </section>
  );
}
