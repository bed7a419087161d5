import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { Confirm } from "../components/Confirm";
import { hubQuery } from "../hub/queries";
import { listed, t } from "../language";
import { perform } from "./progress";

/** Each client's card shows how it went. */
export function RemoveFromAll(): ReactElement | null {
  const { data: all = [] } = useQuery(hubQuery("ListClients", {}));
  // One whose file cannot be read may hold our entries, so its failure should show.
  const clients = all.filter(({ state }) => state !== "not_found" && state !== "not_installed");
  if (clients.length === 0) return null;
  const names = listed(clients.map(({ name }) => name));
  return (
    <Confirm
      label={t("Remove from all clients…")}
      warning={t(
        "These get their own entries and tokens back, so that you can delete MCP Tray: {names}.",
        { names },
      )}
      confirmation={t("Remove now")}
      onConfirm={() => clients.forEach(({ id }) => void perform(id, "uninstall"))}
    />
  );
}
