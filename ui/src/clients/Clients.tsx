import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { hubQuery } from "../hub/queries";
import { ClientCard } from "./ClientCard";

export function Clients(): ReactElement {
  return (
    <Page
      title="Clients"
      about="Install routes a client’s servers through MCP Tray. Uninstall gives its file back."
    >
      <ClientCards />
    </Page>
  );
}

export function ClientCards(): ReactElement {
  // A client may be installed, or a keyring unlocked, without the hub hearing of it.
  const { data: clients, error } = useQuery({
    ...hubQuery("ListClients", {}),
    refetchOnMount: "always",
    refetchOnWindowFocus: "always",
  });
  if (error) return <Problem error={error} />;
  return (
    <>
      {clients?.map((client) => (
        <ClientCard key={client.id} client={client} />
      ))}
    </>
  );
}
