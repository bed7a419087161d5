import { useQueries } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { Tabs } from "../components/Tabs";
import { Text } from "../components/Text";
import { hubQuery } from "../hub/queries";
import type { Offer, OfferKind } from "../hub/types";
import { counted, t } from "../language";
import { Json } from "../payload/json";
import type { Trial } from "../shell/navigation";
import { CallTrial } from "./CallTrial";
import { ResourceTrial } from "./ResourceTrial";
import type { Session } from "./session";

const KINDS: OfferKind[] = ["tools", "resources", "templates", "prompts"];
const TABS = ["Tools", "Resources", "Prompts"] as const;
type Tab = (typeof TABS)[number];
const EMPTY: Record<Tab, string> = {
  Tools: t("It has no tools."),
  Resources: t("It has no resources."),
  Prompts: t("It has no prompts."),
};
/** Past this many, the list gets a search field; past the second, it shows only the first. */
const [MANY, MOST] = [12, 300];

interface Listed {
  /** Names of resources may repeat. */
  id: string;
  name: string;
  tokens: number;
  definition: Json;
}

function read(offers: Offer[]): Listed[] {
  return offers.map(({ json, tokens }) => {
    const definition = new Json(json);
    const name = definition.at("name")?.string ?? "";
    const id = (definition.at("uri") ?? definition.at("uriTemplate"))?.string ?? name;
    return { id, name, tokens, definition };
  });
}

/** What a server offers, and the one that is being tried. */
export function Offers({ session, trial }: { session: Session; trial: Trial }): ReactElement {
  const [tab, setTab] = useState<Tab>("Tools");
  const [picked, setPicked] = useState(trial.tool);
  const [search, setSearch] = useState("");
  const { inspection } = session;
  const answers = useQueries({
    queries: KINDS.map((kind) => ({
      ...hubQuery("ListOffers", { inspection, kind }),
      select: read,
    })),
  });
  const [tools = [], resources = [], templates = [], prompts = []] = answers.map((it) => it.data);
  const lists = { Tools: tools, Resources: [...resources, ...templates], Prompts: prompts };
  const answer = answers[{ Tools: 0, Resources: 1, Prompts: 3 }[tab]];
  const all = lists[tab];
  const found = all.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  const id = picked ?? all[0]?.id;
  const { name = id ?? "", definition } = all.find((it) => it.id === id) ?? {};
  const tokens = tools.reduce((sum, tool) => sum + tool.tokens, 0);
  function turnTo(next: Tab): void {
    setTab(next);
    setPicked(undefined);
    setSearch("");
  }
  return (
    <>
      <div className="row">
        <Tabs
          label={t("What it offers")}
          choices={TABS.map((it) => [it, `${t(it)} ${lists[it].length}`])}
          value={tab}
          onChange={turnTo}
        />
        {tokens > 0 && (
          <p className="grow number muted">
            {counted(
              tokens,
              "Its tool list costs a model about 1 token.",
              "Its tool list costs a model about {count} tokens.",
            )}
          </p>
        )}
      </div>
      {answer?.error && <Problem error={answer.error} />}
      {answer?.data && all.length === 0 && <p className="muted">{EMPTY[tab]}</p>}
      {id !== undefined && !answer?.isPending && (
        <div className="columns">
          <nav className="card choices" aria-label={t(tab)}>
            {all.length > MANY && (
              <input
                className="field"
                aria-label={t("Search by name")}
                placeholder={t("Search")}
                value={search}
                onChange={({ target }) => setSearch(target.value)}
              />
            )}
            {found.slice(0, MOST).map((it, index) => (
              <button
                key={index}
                className="quiet"
                title={
                  tab === "Tools"
                    ? counted(it.tokens, "About 1 token", "About {count} tokens")
                    : it.id
                }
                aria-pressed={it.id === id}
                onClick={() => setPicked(it.id)}
              >
                <span className="clip">
                  <Text>{it.name}</Text>
                </span>
              </button>
            ))}
            {found.length > MOST && (
              <p className="muted">
                {t("Search to reach {count} more.", { count: found.length - MOST })}
              </p>
            )}
          </nav>
          {tab === "Resources" ? (
            <ResourceTrial key={id} session={session} name={name} definition={definition} />
          ) : (
            <CallTrial
              key={`${tab} ${id}`}
              session={session}
              action={tab === "Tools" ? "call" : "prompt"}
              name={name}
              definition={definition}
              logged={tab === "Tools" && id === trial.tool ? trial.arguments : undefined}
            />
          )}
        </div>
      )}
    </>
  );
}
