import "./guard.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { CirclePause } from "lucide-react";
import { type ReactElement, useEffect, useMemo, useState } from "react";

import { clientName, count } from "../components/format";
import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import type { Approval, Decision } from "../hub/types";
import { Json } from "../payload/json";
import { Arguments } from "../payload/Payload";

/** A click meant for the call that was here a moment ago must not allow this one. */
const SETTLE_MS = 500;

/** The selected call if it is held, or else the one that has waited longest. */
export function HeldCalls({ selected }: { selected: number | undefined }): ReactElement | null {
  const { data: held = [] } = useQuery(hubQuery("ListApprovals", {}));
  const shown = held.find(({ id }) => id === selected) ?? held[0];
  return shown ? <Held key={shown.id} approval={shown} others={held.length - 1} /> : null;
}

function Held({ approval, others }: { approval: Approval; others: number }): ReactElement {
  const { id, client, server, tool, rule, expires } = approval;
  const passed = useMemo(() => new Json(approval.arguments), [approval.arguments]);
  const decide = useMutation({
    mutationFn: (decision: Decision) => ask("Decide", { id, decision }),
  });
  const [appeared] = useState(Date.now);
  const [now, setNow] = useState(appeared);
  useEffect(() => {
    const clock = setInterval(() => setNow(Date.now()), SETTLE_MS);
    return () => clearInterval(clock);
  }, []);
  const button = (label: string, decision: Decision, className?: string): ReactElement => (
    <button
      className={className}
      disabled={now === appeared || decide.isPending}
      onClick={() => decide.mutate(decision)}
    >
      {label}
    </button>
  );
  return (
    <section className="held stack" aria-label="Held call">
      <div className="row">
        <CirclePause />
        <div className="grow">
          <p role="alert">
            <Text>{clientName(client)}</Text> wants to call{" "}
            <b>
              <Text>{tool}</Text>
            </b>{" "}
            on <Text>{server}</Text>
          </p>
          <p className="muted">
            Held by <Text>{rule}</Text>. It is denied in{" "}
            {Math.max(0, Math.ceil((Date.parse(expires) - now) / 1000))} s.
            {others > 0 && ` ${count(others, "more call")} waiting.`}
          </p>
        </div>
        {button("Deny", "deny")}
        {button("Always allow", "always_allow")}
        {button("Allow once", "allow_once", "primary")}
      </div>
      {decide.error && <Problem error={decide.error} />}
      <div className="asked" tabIndex={0} role="group" aria-label="What it asks">
        <Arguments value={passed} />
      </div>
    </section>
  );
}
