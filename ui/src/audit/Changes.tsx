import "./audit.css";

import type { ReactElement } from "react";

import { dateAndTime } from "../components/format";
import { Text } from "../components/Text";
import type { Change } from "../hub/types";
import { t } from "../language";

export function Changes({ changes }: { changes: Change[] }): ReactElement {
  return (
    <section className="card" aria-label={t("Changes")}>
      <div className="stack">
        <h2>{t("Changes")}</h2>
        {changes.length === 0 && (
          <p className="muted">
            {t("Changes to servers, settings, secrets and installs appear here.")}
          </p>
        )}
        {changes.length > 0 && (
          <ol className="changes">
            {[...changes].reverse().map(({ time, text }, index) => (
              <li key={index}>
                <time className="muted">{dateAndTime(time)}</time>
                <span>
                  <Text>{text}</Text>
                </span>
              </li>
            ))}
          </ol>
        )}
      </div>
    </section>
  );
}
