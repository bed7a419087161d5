import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight, X } from "lucide-react";
import { type ReactElement, type ReactNode, useMemo, useState } from "react";

import { clientName, duration } from "../components/format";
import { Notice, Problem } from "../components/Notice";
import { Status } from "../components/Status";
import { Text } from "../components/Text";
import { hubQuery } from "../hub/queries";
import type { CallDetail, HubError } from "../hub/types";
import { Code } from "../payload/Code";
import { asObject, type Json, parse } from "../payload/json";
import { Arguments, JsonBlock, Result } from "../payload/Payload";
import { OUTCOMES } from "./outcomes";

export function CallPane({ id, onClose }: { id: number; onClose: () => void }): ReactElement {
  // The last call stays up while the next loads, so that cards keep their folds and do not flash.
  const { data: detail, error } = useQuery({
    ...hubQuery("GetCall", { id }),
    placeholderData: keepPreviousData,
  });
  const call = detail?.call;
  return (
    <aside className="pane" aria-label="Call">
      <header className="toolbar row">
        <h2 className="clip">{call && <Text>{call.tool ?? call.method}</Text>}</h2>
        <span className="row grow">{call && <Status look={OUTCOMES[call.outcome]} />}</span>
        <button className="quiet" aria-label="Close" title="Close (Esc)" onClick={onClose}>
          <X />
        </button>
      </header>
      <div className="cards">
        {error && (
          <div className="padded">
            <Problem error={error} />
          </div>
        )}
        {detail && <Cards detail={detail} />}
      </div>
    </aside>
  );
}

function Cards({ detail: { call, request, reply } }: { detail: CallDetail }): ReactElement {
  const asked = useMemo(() => asObject(parse(request)), [request]);
  const answered = useMemo(() => asObject(parse(reply ?? "")), [reply]);
  const passed = call.method === "tools/call" ? asObject(asked?.params)?.arguments : asked?.params;
  const ends = [clientName(call.client), call.server];
  const facts = {
    From: ends[call.from_server ? 1 : 0],
    To: ends[call.from_server ? 0 : 1],
    Method: call.method,
    Started: new Date(call.time).toLocaleString(),
    Took: duration(call.duration_ms),
    Number: String(call.id),
  };
  return (
    <>
      {(answered?.error || call.outcome === "interrupted") && (
        <div className="padded">
          <Failure error={answered?.error} />
        </div>
      )}
      <Card title="Arguments">
        {asked ? (
          <Arguments key={call.id} value={passed ?? {}} />
        ) : (
          <Code key={call.id} text={request} />
        )}
      </Card>
      <Card title="Result">
        {answered?.result !== undefined ? (
          <Result key={call.id} value={answered.result} />
        ) : reply && !answered ? (
          <Code key={call.id} text={reply} />
        ) : (
          <p className="muted">
            {call.outcome === "pending" ? "Waiting for the answer…" : "None."}
          </p>
        )}
      </Card>
      <Card title="Details">
        <dl className="fields">
          {Object.entries(facts).map(
            ([name, value]) =>
              value && (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>
                    <Text>{value}</Text>
                  </dd>
                </div>
              ),
          )}
        </dl>
      </Card>
      <Card title="Raw messages" folded>
        <div key={call.id} className="stack">
          <Code text={request} language="json" />
          {reply && <Code text={reply} language="json" />}
        </div>
      </Card>
    </>
  );
}

function Failure({ error }: { error: Json | undefined }): ReactElement {
  if (!error)
    return <Notice>The connection ended before an answer came. The call may have run.</Notice>;
  const { message, data } = asObject(error) ?? {};
  const { code, cause, fix } = asObject(data) ?? {};
  if ([code, cause, fix].every((part) => typeof part === "string")) {
    return <Problem error={{ code, cause, fix } as HubError} />;
  }
  return (
    <div className="stack">
      {typeof message === "string" && (
        <Notice bad>
          <Text>{message.slice(0, 2000)}</Text>
        </Notice>
      )}
      {(data !== undefined || typeof message !== "string") && <JsonBlock value={error} />}
    </div>
  );
}

function Card({
  title,
  folded,
  children,
}: {
  title: string;
  folded?: boolean;
  children: ReactNode;
}): ReactElement {
  const [open, setOpen] = useState(!folded);
  return (
    <section className="fold" aria-label={title}>
      <button className="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        {title}
      </button>
      {open && <div>{children}</div>}
    </section>
  );
}
