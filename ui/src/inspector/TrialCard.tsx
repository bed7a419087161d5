import { Play, Square } from "lucide-react";
import type { ReactElement, ReactNode } from "react";

import { OUTCOMES } from "../activity/outcomes";
import { Status } from "../components/Status";
import { Text } from "../components/Text";
import { t } from "../language";
import type { Json } from "../payload/json";
import { ToolOutput } from "../payload/ToolOutput";
import type { Probing } from "./session";

interface Props {
  title: string;
  definition: Json | undefined;
  verb: string;
  probing: Probing;
  /** Without it, there is nothing to run yet. */
  onRun: (() => void) | undefined;
  /** Beside the button that runs it. */
  actions?: ReactNode;
  children: ReactNode;
}

/** What trying a tool, a prompt and a resource have in common. */
export function TrialCard(props: Props): ReactElement {
  const { title, definition, verb, probing, onRun, actions, children } = props;
  const description = definition?.at("description")?.string;
  return (
    <section className="card trial" aria-label={t("Try it")}>
      <div className="stack">
        <div className="row">
          <h2 className="grow clip">
            <Text>{title}</Text>
          </h2>
          {actions}
          <button
            className={probing.isPending ? "" : "primary"}
            title={probing.isPending ? undefined : t("Ctrl+Enter")}
            disabled={!probing.isPending && !onRun}
            onClick={probing.isPending ? probing.cancel : onRun}
          >
            {probing.isPending ? <Square /> : <Play />} {probing.isPending ? t("Cancel") : verb}
          </button>
        </div>
        {description && (
          <p className="muted description" tabIndex={0}>
            <Text>{description}</Text>
          </p>
        )}
      </div>
      {children}
      <ToolOutput run={probing} idle={probing.isCancelled && <Status look={OUTCOMES.cancelled} />}>
        {probing.isPending && probing.progress && <Progress params={probing.progress} />}
      </ToolOutput>
    </section>
  );
}

function Progress({ params }: { params: Json }): ReactElement {
  const [done = 0, total] = ["progress", "total"].map((key) => Number(params.at(key)?.text) || 0);
  return (
    <div className="row">
      <progress aria-label={t("Progress")} value={total ? done : undefined} max={total || 1} />
      <span>{total ? t("{done} of {total}", { done, total }) : done}</span>
      <span className="muted clip">
        <Text>{params.at("message")?.string ?? ""}</Text>
      </span>
    </div>
  );
}
