import { useMutation } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { clientName } from "../components/format";
import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import { ask } from "../hub/client";
import type { Action, RuleEdit, Stopped } from "../hub/types";
import { counted, type English, listed, rich, t } from "../language";
import { useNavigation } from "../shell/navigation";

const MOST_SHOWN = 4;
const EDITS: Record<Action | "none", [forAll: English, forOne: English]> = {
  allow: ["allow {glob}", "allow {glob} for {client}"],
  ask: ["ask {glob}", "ask {glob} for {client}"],
  deny: ["deny {glob}", "deny {glob} for {client}"],
  none: ["no rule for {glob}", "no rule for {glob} for {client}"],
};

interface Props {
  server: string;
  draft: RuleEdit[];
  stopped: Stopped[] | undefined;
}

/** Rules that are not in force yet, and what they would have done. */
export function Draft({ server, draft, stopped: known }: Props): ReactElement {
  const stopped = known ?? [];
  const go = useNavigation();
  const discard = (): void => go.discardDraft(server);
  const apply = useMutation({
    mutationFn: () => ask("SetRules", { server, edits: draft }),
    onSuccess: discard,
  });
  const total = stopped.reduce((sum, { calls }) => sum + calls, 0);
  return (
    <section className="card draft" aria-label={t("Draft")}>
      <div className="stack">
        <div className="row">
          <p className="grow" role="status">
            <b>{t("Not applied yet: ")}</b>
            {rich("{rules}. ", { rules: <Text>{listed(draft.map(describe))}</Text> })}
            {known &&
              (total > 0
                ? counted(
                    total,
                    "This would have stopped 1 past call.",
                    "This would have stopped {count} past calls.",
                  )
                : t("This would have stopped no past call."))}
          </p>
          <button onClick={discard}>{t("Discard")}</button>
          <button className="primary" disabled={apply.isPending} onClick={() => apply.mutate()}>
            {t("Apply")}
          </button>
        </div>
        {stopped.slice(0, MOST_SHOWN).map(({ tool, client, action, calls, query }) => (
          <p key={query} className="muted">
            {rich(
              action === "ask"
                ? "{calls} to {tool} from {client}, held"
                : "{calls} to {tool} from {client}, denied",
              {
                calls: (
                  <button className="link accent" onClick={() => go.showCalls(query)}>
                    {counted(calls, "1 call", "{count} calls")}
                  </button>
                ),
                tool: <Text>{tool}</Text>,
                client: <Text>{clientName(client)}</Text>,
              },
            )}
          </p>
        ))}
        {stopped.length > MOST_SHOWN && (
          <p className="muted">{t("and {count} more", { count: stopped.length - MOST_SHOWN })}</p>
        )}
        {apply.error && <Problem error={apply.error} />}
      </div>
    </section>
  );
}

function describe({ glob, action, client }: RuleEdit): string {
  const [forAll, forOne] = EDITS[action ?? "none"];
  return client === null ? t(forAll, { glob }) : t(forOne, { glob, client: clientName(client) });
}
