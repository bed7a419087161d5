import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ReactElement, useState } from "react";

import { OUTCOMES } from "../activity/outcomes";
import { Problem } from "../components/Notice";
import { Status } from "../components/Status";
import { ask } from "../hub/client";
import type { Language, LanguageInfo } from "../hub/types";
import { parse } from "../payload/json";
import { Result } from "../payload/Payload";
import { Editor } from "./Editor";
import { LANGUAGES, sample } from "./languages";

/** What was typed outlives a visit to another view. */
const drafts = new Map<Language, string>();

export function Playground({ languages }: { languages: LanguageInfo[] }): ReactElement | null {
  const [wanted, setWanted] = useState<Language>();
  const current = languages.find(({ language }) => language === wanted) ?? languages[0];
  const code = (info: LanguageInfo): string => drafts.get(info.language) ?? sample(info);
  const run = useMutation({
    mutationFn: (info: LanguageInfo) =>
      ask("CallTool", {
        client: "mcp-tray",
        server: "mini-cc",
        tool: "execute_code",
        arguments: JSON.stringify({ code: code(info), language: info.language }),
      }),
  });
  if (!current) return null;
  const start = (): void => {
    if (!run.isPending) run.mutate(current);
  };
  return (
    <section className="card playground" aria-label="Try it">
      <div className="row">
        <div className="row grow tabs" role="group" aria-label="Language">
          {languages.map(({ language }) => (
            <button
              key={language}
              className="quiet"
              aria-pressed={language === current.language}
              onClick={() => {
                setWanted(language);
                run.reset();
              }}
            >
              {LANGUAGES[language].name}
            </button>
          ))}
        </div>
        <button className="primary" title="Ctrl+Enter" disabled={run.isPending} onClick={start}>
          <Play /> Run
        </button>
      </div>
      <Editor
        key={current.language}
        language={current.language}
        initial={code(current)}
        onChange={(typed) => drafts.set(current.language, typed)}
        onRun={start}
      />
      <div className="stack" aria-label="Output" aria-live="polite">
        {run.isIdle && (
          <p className="muted">Run it to see what a model would get. It goes on record too.</p>
        )}
        {run.isPending && <Status look={OUTCOMES.pending} />}
        {run.error && <Problem error={run.error} />}
        {run.data && (
          <>
            <Status look={OUTCOMES[run.data.is_error ? "error" : "ok"]} />
            <Result value={parse(run.data.json) ?? run.data.json} />
          </>
        )}
      </div>
    </section>
  );
}
