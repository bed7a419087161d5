import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ReactElement, useState } from "react";

import { Editor } from "../components/Editor";
import { Tabs } from "../components/Tabs";
import { ask, CLIENT } from "../hub/client";
import type { Language, LanguageInfo } from "../hub/types";
import { t } from "../language";
import { ToolOutput } from "../payload/ToolOutput";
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
        client: CLIENT,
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
    <section className="card" aria-label={t("Try it")}>
      <div className="row">
        <Tabs
          label={t("Language")}
          choices={languages.map(({ language }) => [language, LANGUAGES[language].name])}
          value={current.language}
          onChange={(language) => {
            setWanted(language);
            run.reset();
          }}
        />
        <div className="grow" />
        <button
          className="primary"
          title={t("Ctrl+Enter")}
          disabled={run.isPending}
          onClick={start}
        >
          <Play /> {t("Run")}
        </button>
      </div>
      <Editor
        key={current.language}
        label={t("Code")}
        syntax={LANGUAGES[current.language].syntax}
        initial={code(current)}
        onChange={(typed) => drafts.set(current.language, typed)}
        onRun={start}
      />
      <ToolOutput run={run} />
    </section>
  );
}
