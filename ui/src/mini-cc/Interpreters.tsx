import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import type { LanguageInfo } from "../hub/types";
import { t } from "../language";
import { LANGUAGES } from "./languages";

export function Interpreters({ languages }: { languages: LanguageInfo[] }): ReactElement {
  return (
    <section className="card" aria-label={t("Interpreters")}>
      <div className="stack">
        <h2>{t("Interpreters")}</h2>
        {languages.map(({ language, interpreter, program, packages, error }) => (
          <div key={language}>
            <div className="row">
              <b>{interpreter || LANGUAGES[language].name}</b>
              <span className="muted small clip grow" title={program ?? error?.fix}>
                {error ? t("not available") : (program ?? t("built in"))}
              </span>
            </div>
            {packages.length > 0 && <p className="muted small">{packages.join(", ")}</p>}
            {error && error.code !== "interpreter_missing" && <Problem error={error} />}
          </div>
        ))}
      </div>
    </section>
  );
}
