import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { useOption } from "../components/Options";
import { ServerPicker } from "../components/ServerPicker";
import { Tabs } from "../components/Tabs";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { t } from "../language";
import { Snippet } from "../payload/Snippet";
import { Tokens } from "../settings/Tokens";

const WAYS = [
  ["link", "Cherry Studio"],
  ["url", t("Dify, or any that takes a URL")],
  ["entry", t("Any that takes JSON")],
] as const;

/** For clients whose file MCP Tray cannot edit. */
export function ByHand(): ReactElement {
  const [server, setServer] = useState("mini-cc");
  const [way, setWay] = useState<(typeof WAYS)[number][0]>("link");
  const { data, error } = useQuery(hubQuery("GetSnippets", { server }));
  const offer = useMutation({ mutationFn: () => ask("OfferToCherryStudio", { server }) });
  const endpoint = useOption(["http", "enabled"]);
  const problem = error ?? offer.error ?? endpoint.error;
  const step = (text: string, label: string, onClick: () => void): ReactElement => (
    <div className="row">
      <p className="grow muted">{text}</p>
      <button onClick={onClick}>{label}</button>
    </div>
  );
  return (
    <section className="card" aria-label={t("Give a server to another client")}>
      <div className="row">
        <h2 className="grow">{t("Give a server to another client")}</h2>
        <ServerPicker server={server} onChange={setServer} />
      </div>
      <div className="stack">
        <Tabs label={t("Client")} choices={WAYS} value={way} onChange={setWay} />
        {way === "link" &&
          step(
            t("Cherry Studio opens and adds it. To take it back, delete it there."),
            t("Add to Cherry Studio"),
            offer.mutate,
          )}
        {way === "link" && offer.isSuccess && data && (
          <Snippet label={t("If nothing has opened, go to this link.")} text={data.cherry_studio} />
        )}
        {way === "entry" && data && (
          <Snippet label={t("Put this in the client’s list of MCP servers.")} text={data.entry} />
        )}
        {way === "url" &&
          (data?.url ? (
            <>
              <Snippet label={t("Give it this URL, and a token from below.")} text={data.url} />
              <Tokens />
            </>
          ) : (
            step(t("This needs the HTTP endpoint, which is off."), t("Turn it on"), () =>
              endpoint.mutate(true),
            )
          ))}
        {problem && <Problem error={problem} />}
      </div>
    </section>
  );
}
