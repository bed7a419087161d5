import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { hubQuery } from "../hub/queries";
import { t } from "../language";

interface Props {
  server: string;
  onChange: (server: string) => void;
}

export function ServerPicker({ server, onChange }: Props): ReactElement {
  const { data: servers = [] } = useQuery(hubQuery("ListServers", { measure: false }));
  return (
    <select
      className="field"
      aria-label={t("Server")}
      value={server}
      onChange={(event) => onChange(event.target.value)}
    >
      {[...new Set([...servers.map(({ name }) => name), server])].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
