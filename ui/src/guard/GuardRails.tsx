import "./guard.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { ServerPicker } from "../components/ServerPicker";
import { hubQuery } from "../hub/queries";
import type { RuleEdit } from "../hub/types";
import { t } from "../language";
import { type Guarding, useNavigation } from "../shell/navigation";
import { ChangedTools } from "./ChangedTools";
import { Draft } from "./Draft";
import { Limits } from "./Limits";
import { Rules } from "./Rules";

export function GuardRails({ server, draft = [] }: Guarding): ReactElement {
  const go = useNavigation();
  const [client, setClient] = useState<string | null>(null);
  const {
    data: info,
    error,
    isPlaceholderData,
  } = useQuery({
    ...hubQuery("GetGuard", { server, client, draft }),
    placeholderData: keepPreviousData,
  });
  function edit(change: RuleEdit): void {
    const others = draft.filter((it) => it.glob !== change.glob || it.client !== change.client);
    go.guard({ server, draft: [...others, change] });
  }
  return (
    <Page
      title={t("Guard rails")}
      about={t("What a server may do. Nothing is altered until you turn it on.")}
      className="guard wide"
      actions={<ServerPicker server={server} onChange={(other) => go.guard({ server: other })} />}
    >
      {error && <Problem error={error} />}
      <ChangedTools server={server} />
      {draft.length > 0 && (
        <Draft
          server={server}
          draft={draft}
          stopped={isPlaceholderData ? undefined : info?.would_stop}
        />
      )}
      {info && (
        <div className="columns">
          <Rules server={server} info={info} client={client} onClient={setClient} onEdit={edit} />
          <Limits server={server} guard={info.guard} />
        </div>
      )}
    </Page>
  );
}
