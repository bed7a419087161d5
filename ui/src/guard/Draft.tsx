import { useMutation } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { clientName, count } from "../components/format";
import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import { ask } from "../hub/client";
import type { RuleEdit, Stopped } from "../hub/types";
import { useNavigation } from "../shell/navigation";

const MOST_SHOWN = 4;

interface Props {
  server: string;
  draft: RuleEdit[];
  stopped: Stopped[] | undefined;
}

/** Rules that are not in force yet, and what they would have done. */
export function Draft({ server, draft, stopped: known }: Props): ReactElement {
  const stopped = known ?? [];
  const go = useNavigation();
  const discard = (): void => go.guard({ server });
  const apply = useMutation({
    mutationFn: () => ask("SetRules", { server, edits: draft }),
    onSuccess: discard,
  });
  const total = stopped.reduce((sum, { calls }) => sum + calls, 0);
  return (
    <section className="card draft" aria-label="Draft">
      <div className="stack">
        <div className="row">
          <p className="grow" role="status">
            <b>Not applied yet: </b>
            <Text>{draft.map(describe).join(", ")}</Text>.{" "}
            {known &&
              `This would have stopped ${total > 0 ? count(total, "past call") : "no past call"}.`}
          </p>
          <button onClick={discard}>Discard</button>
          <button className="primary" disabled={apply.isPending} onClick={() => apply.mutate()}>
            Apply
          </button>
        </div>
        {stopped.slice(0, MOST_SHOWN).map(({ tool, client, action, calls, query }) => (
          <p key={query} className="muted">
            <button className="link accent" onClick={() => go.showCalls(query)}>
              {count(calls, "call")}
            </button>{" "}
            to <Text>{tool}</Text> from <Text>{clientName(client)}</Text>,{" "}
            {action === "ask" ? "held" : "denied"}
          </p>
        ))}
        {stopped.length > MOST_SHOWN && (
          <p className="muted">and {stopped.length - MOST_SHOWN} more</p>
        )}
        {apply.error && <Problem error={apply.error} />}
      </div>
    </section>
  );
}

const describe = ({ glob, action, client }: RuleEdit): string =>
  `${action ?? "no rule for"} ${glob}${client === null ? "" : ` for ${clientName(client)}`}`;
