import { useMutation, useQuery } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Status } from "../components/Status";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { counted, t } from "../language";

const MOST_SHOWN = 20;
const LINES: Record<string, string> = { "+": "added", "-": "removed" };

export function ChangedTools({ server }: { server: string }): ReactElement | null {
  const { data: changes = [] } = useQuery(hubQuery("ListToolChanges", { server }));
  const shown = changes.slice(0, MOST_SHOWN);
  const accept = useMutation({
    mutationFn: (ids: string[]) => ask("AcceptTools", { server, changes: ids }),
  });
  if (changes.length === 0) return null;
  return (
    <section className="card" aria-label={t("Changed tools")}>
      <div className="stack">
        <div className="row">
          <h2>
            <Status
              look={{
                icon: TriangleAlert,
                tone: "warn",
                label: counted(changes.length, "1 tool changed", "{count} tools changed"),
              }}
            />
          </h2>
          <p className="muted grow">
            {t("A model follows what a description says, so read what is new.")}
          </p>
          {shown.length > 1 && (
            <button onClick={() => accept.mutate(shown.map(({ id }) => id))}>
              {t("Accept these {count}", { count: shown.length })}
            </button>
          )}
        </div>
        {accept.error && <Problem error={accept.error} />}
      </div>
      {shown.map(({ id, tool, kind, diff }) => (
        <div key={id} className="stack">
          <div className="row">
            <code>{tool}</code>
            <span className="tag">{t(kind)}</span>
            <span className="grow" />
            <button onClick={() => accept.mutate([id])}>{t("Accept")}</button>
          </div>
          <pre className="code diff" tabIndex={0}>
            {nearChanges(diff).map((line, index) => (
              <div key={index} className={LINES[line.charAt(0)]}>
                {line}
              </div>
            ))}
          </pre>
        </div>
      ))}
    </section>
  );
}

/** Longer runs of lines that are the same become one mark. */
function nearChanges(diff: string[]): string[] {
  const isNear = (index: number): boolean =>
    diff.slice(Math.max(0, index - 2), index + 3).some((line) => !line.startsWith(" "));
  return diff.flatMap((line, index) =>
    isNear(index) ? [line] : index === 0 || isNear(index - 1) ? [" …"] : [],
  );
}
