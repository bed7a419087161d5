import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import { hubQuery } from "../hub/queries";
import type { ServerInfo } from "../hub/types";
import { rich, t } from "../language";

export function Log({ server }: { server: ServerInfo }): ReactElement {
  const { data: text, error } = useQuery({
    ...hubQuery("GetServerLog", { name: server.name }),
    refetchOnMount: "always",
  });
  if (error) return <Problem error={error} />;
  if (!text) return <p className="muted">{t("It has printed nothing to stderr.")}</p>;
  return (
    <>
      <div className="server-log" role="log" tabIndex={0}>
        <pre>
          <Text>{text.trimEnd()}</Text>
        </pre>
      </div>
      <p className="muted">{rich("More is in {file}", { file: <code>{server.log_file}</code> })}</p>
    </>
  );
}
