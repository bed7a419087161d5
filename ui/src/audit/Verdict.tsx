import { CircleCheck } from "lucide-react";
import type { ReactElement } from "react";

import { count } from "../components/format";
import { Notice } from "../components/Notice";
import { Status } from "../components/Status";
import type { Verdict as Result } from "../hub/types";
import { useNavigation } from "../shell/navigation";

export function Verdict({ verdict: { calls, head, flaw } }: { verdict: Result }): ReactElement {
  const go = useNavigation();
  if (flaw) {
    const { call, text } = flaw;
    return (
      <Notice bad>
        <div className="row">
          <p className="grow">The chain is broken. {text}</p>
          {call !== null && <button onClick={() => go.showCall(call)}>Show the call</button>}
        </div>
      </Notice>
    );
  }
  const label = `The chain is whole, with ${count(calls, "call")}`;
  return (
    <section className="card">
      <div className="stack">
        <Status look={{ icon: CircleCheck, tone: "good", label }} />
        <p className="muted">
          Last hash: <code>{head}</code>
        </p>
      </div>
    </section>
  );
}
