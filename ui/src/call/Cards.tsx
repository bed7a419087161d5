import { type ReactElement, useMemo } from "react";

import { Fold } from "../components/Fold";
import { bytes, clientName, dateAndTime, duration } from "../components/format";
import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import type { CallDetail, CallSummary, HubError, Outcome } from "../hub/types";
import { t } from "../language";
import { Code } from "../payload/Code";
import { Json } from "../payload/json";
import { Arguments, Result } from "../payload/Payload";
import { Tree } from "../payload/Tree";
import { Failure } from "./Failure";
import { argumentsOf } from "./messages";
import { Notifications } from "./Notifications";

const WAITS: Partial<Record<Outcome, string>> = {
  pending: t("Waiting for the answer…"),
  held: t("Waiting for you to allow it."),
};

export function Cards({ detail }: { detail: CallDetail }): ReactElement {
  const { call, request, reply, notifications } = detail;
  const passed = useMemo(() => argumentsOf(call.method, request), [call.method, request]);
  const answer = useMemo(() => new Json(reply ?? "{}"), [reply]);
  const [result, structured] = [answer.at("result"), answer.at("result", "structuredContent")];
  const error = answer.at("error")?.text === "null" ? undefined : answer.at("error");
  const denial = call.outcome === "denied" ? result?.at("_meta", "mcp-tray/error") : undefined;
  return (
    <>
      {(error || call.outcome === "interrupted") && (
        <div className="padded">
          <Failure key={call.id} error={error} />
        </div>
      )}
      {denial && (
        <div className="padded">
          <Problem error={JSON.parse(denial.text) as HubError} />
        </div>
      )}
      <Fold title={t("Arguments")}>
        <Arguments key={call.id} value={passed} />
      </Fold>
      {notifications && (
        <Fold title={t("Progress and log")}>
          <Notifications list={new Json(notifications)} />
        </Fold>
      )}
      <Fold title={t("Result")}>
        {result && !denial ? (
          <Result key={call.id} value={result} />
        ) : (
          <p className="muted">{WAITS[call.outcome] ?? t("None.")}</p>
        )}
      </Fold>
      {structured && (
        <Fold title={t("Structured result")} folded>
          <Tree key={call.id} value={structured} />
        </Fold>
      )}
      <Fold title={t("Details")}>
        <Facts call={call} />
      </Fold>
      <Fold title={t("Raw messages")} folded>
        <div key={call.id} className="stack">
          <Code text={request} language="json" />
          {reply && <Code text={reply} language="json" />}
        </div>
      </Fold>
    </>
  );
}

function Facts({ call }: { call: CallSummary }): ReactElement {
  const ends = [clientName(call.client), call.server];
  const facts = {
    [t("From")]: ends[call.from_server ? 1 : 0],
    [t("To")]: ends[call.from_server ? 0 : 1],
    [t("Method")]: call.method,
    [t("Started")]: dateAndTime(call.time),
    [t("Took")]: duration(call.duration_ms),
    [t("Returned")]: bytes(call.reply_bytes),
    [t("Number")]: String(call.id),
  };
  return (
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
  );
}
