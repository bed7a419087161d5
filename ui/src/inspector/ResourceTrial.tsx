import { Bell } from "lucide-react";
import { type ReactElement, useState } from "react";

import { moment } from "../components/format";
import { Problem } from "../components/Notice";
import { counted, t } from "../language";
import type { Json } from "../payload/json";
import { type Session, useNotifications, useProbe } from "./session";
import { TrialCard } from "./TrialCard";

interface Props {
  session: Session;
  name: string;
  definition: Json | undefined;
}

export function ResourceTrial({ session, name, definition }: Props): ReactElement {
  const template = definition?.at("uriTemplate")?.string;
  const [uri, setUri] = useState(template ?? definition?.at("uri")?.string ?? "");
  const [updates, setUpdates] = useState({ count: 0, last: "" });
  const [reading, subscription] = [useProbe(session, "probe"), useProbe(session, "subscription")];
  const isSubscribed = subscription.isPending;
  const read = uri === template ? undefined : () => reading.mutate({ action: "read", uri });
  // It may name a part of what was subscribed to, and this connection has no other subscription.
  useNotifications(session, "resources/updated", () => {
    if (!isSubscribed) return;
    setUpdates((last) => ({ count: last.count + 1, last: new Date().toISOString() }));
    read?.();
  });
  function subscribe(): void {
    setUpdates({ count: 0, last: "" });
    subscription.mutate({ action: "subscribe", uri });
    read?.();
  }
  return (
    <TrialCard
      title={name}
      definition={definition}
      verb={t("Read")}
      probing={reading}
      onRun={read}
      actions={
        session.canSubscribe && (
          <button disabled={!read} onClick={isSubscribed ? subscription.cancel : subscribe}>
            <Bell /> {isSubscribed ? t("Unsubscribe") : t("Subscribe")}
          </button>
        )
      }
    >
      <div className="stack">
        <input
          className="field"
          aria-label={t("URI")}
          spellCheck={false}
          readOnly={isSubscribed}
          value={uri}
          onChange={({ target }) => setUri(target.value)}
          onKeyDown={({ key }) => key === "Enter" && read?.()}
        />
        {!read && <p className="muted">{t("Fill in the parts within braces.")}</p>}
        {isSubscribed && (
          <p role="status" className="muted">
            {updates.count === 0
              ? t("Subscribed. It is read again whenever it changes.")
              : counted(
                  updates.count,
                  "1 update, the last at {time}.",
                  "{count} updates, the last at {time}.",
                  { time: moment(updates.last) },
                )}
          </p>
        )}
        {subscription.error && <Problem error={subscription.error} />}
      </div>
    </TrialCard>
  );
}
