import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { Switch } from "../components/Options";
import { getDesktop, setStartAtLogin } from "../hub/client";
import { t } from "../language";

/** What the system keeps, and config.toml does not. */
export function Desktop(): ReactElement | null {
  const { data, refetch } = useQuery({
    queryKey: ["desktop"],
    queryFn: getDesktop,
    refetchOnMount: "always",
  });
  const change = useMutation({ mutationFn: setStartAtLogin, onSettled: () => refetch() });
  if (!data) return null;
  return (
    <>
      <Switch
        label={t("Start at login")}
        about={t("With no window. Servers run and calls are recorded either way.")}
        value={data.starts_at_login}
        onChange={change.mutate}
        error={change.error}
      />
      {!data.has_tray && (
        <p className="muted">
          {t(
            "This desktop shows no tray icons. After you close the window, open MCP Tray again to get it back.",
          )}
        </p>
      )}
    </>
  );
}
