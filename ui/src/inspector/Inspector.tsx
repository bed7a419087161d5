import "./inspector.css";

import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { ServerPicker } from "../components/ServerPicker";
import { t } from "../language";
import { type Trial, useNavigation } from "../shell/navigation";
import { Offers } from "./Offers";
import { useSession } from "./session";

export default function Inspector({ trial }: { trial: Trial }): ReactElement {
  const { inspect } = useNavigation();
  const [attempt, setAttempt] = useState(0);
  return (
    <Page
      title={t("Inspector")}
      about={t("Try a server yourself. Each call really runs, and goes on record.")}
      className="inspector wide"
      actions={<ServerPicker server={trial.server} onChange={(server) => inspect({ server })} />}
    >
      <Connected
        key={`${attempt} ${trial.server}`}
        trial={trial}
        onRetry={() => setAttempt(attempt + 1)}
      />
    </Page>
  );
}

function Connected({ trial, onRetry }: { trial: Trial; onRetry: () => void }): ReactElement {
  const { session, error } = useSession(trial.server);
  if (session) return <Offers session={session} trial={trial} />;
  if (!error) return <p className="muted">{t("Starting the server…")}</p>;
  return (
    <>
      <Problem error={error} />
      <p>
        <button onClick={onRetry}>{t("Try again")}</button>
      </p>
    </>
  );
}
