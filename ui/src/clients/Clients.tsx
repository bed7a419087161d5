import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { hubQuery } from "../hub/queries";
import type { ClientInfo } from "../hub/types";
import { t } from "../language";
import { ByHand } from "./ByHand";
import { ClientCard } from "./ClientCard";
import { Grid } from "./Grid";
import { RemoveFromAll } from "./RemoveFromAll";

export default function Clients(): ReactElement {
  return (
    <Page
      title={t("Clients")}
      about={t(
        "Install routes a client’s servers through MCP Tray. Uninstall gives its file back.",
      )}
    >
      <Grid />
      <ClientCards />
      <ByHand />
      <RemoveFromAll />
    </Page>
  );
}

/** With `foundOnly`, leaves out the clients that are not on this computer. */
export function ClientCards({ foundOnly }: { foundOnly?: boolean }): ReactElement {
  // A client may be installed, or a keyring unlocked, without the hub hearing of it.
  const { data: clients = [], error } = useQuery({
    ...hubQuery("ListClients", {}),
    refetchOnMount: "always",
    refetchOnWindowFocus: "always",
  });
  const [opened, setOpened] = useState<string[]>([]);
  if (error) return <Problem error={error} />;
  const isFound = ({ state }: ClientInfo): boolean => state !== "not_found";
  const isShown = (client: ClientInfo, index: number): boolean =>
    isFound(client) || opened.includes(client.id) || (index === 0 && !clients.some(isFound));
  const others = clients.filter((client, index) => !isShown(client, index));
  return (
    <>
      {clients.filter(isShown).map((client) => (
        <ClientCard key={client.id} client={client} />
      ))}
      {!foundOnly && others.length > 0 && (
        <section className="stack" aria-label={t("Other clients")}>
          <p className="muted">{t("Not found on this computer:")}</p>
          <div className="row wrap">
            {others.map(({ id, name }) => (
              <button key={id} onClick={() => setOpened([...opened, id])}>
                {name}
              </button>
            ))}
          </div>
        </section>
      )}
    </>
  );
}
