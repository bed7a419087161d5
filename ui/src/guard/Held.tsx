import "./guard.css";

import { useMutation } from "@tanstack/react-query";
import { CirclePause } from "lucide-react";
import { type ReactElement, useEffect, useMemo, useState } from "react";

import { clientName } from "../components/format";
import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import { ask } from "../hub/client";
import type { Approval, Decision } from "../hub/types";
import { counted, rich, t } from "../language";
import { Json } from "../payload/json";
import { Arguments } from "../payload/Payload";

/** A click meant for the call that was here a moment ago must not allow this one. */
const SETTLE_MS = 500;

export default function Held({
  approval,
  others,
}: {
  approval: Approval;
  others: number;
}): ReactElement {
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
    <section className="held stack" aria-label={t("Held call")}>
      <div className="row">
        <CirclePause />
        <div className="grow">
          <p role="alert">
            {rich("{client} wants to call {tool} on {server}", {
              client: <Text>{clientName(client)}</Text>,
              tool: (
                <b>
                  <Text>{tool}</Text>
                </b>
              ),
              server: <Text>{server}</Text>,
            })}
          </p>
          <p className="muted">
            {rich("Held by {rule}. It is denied in {seconds} s.", {
              rule: <Text>{rule}</Text>,
              seconds: Math.max(0, Math.ceil((Date.parse(expires) - now) / 1000)),
            })}
            {others > 0 &&
              ` ${counted(others, "1 more call waiting.", "{count} more calls waiting.")}`}
          </p>
        </div>
        {button(t("Deny"), "deny")}
        {button(t("Always allow"), "always_allow")}
        {button(t("Allow once"), "allow_once", "primary")}
      </div>
      {decide.error && <Problem error={decide.error} />}
      <div className="asked" tabIndex={0} role="group" aria-label={t("What it asks")}>
        <Arguments value={passed} />
      </div>
    </section>
  );
}
