import { useMutation } from "@tanstack/react-query";
import { Unplug } from "lucide-react";
import type { ReactElement } from "react";

import { Empty } from "../components/Empty";
import { Problem } from "../components/Notice";
import { startHub } from "../hub/client";
import type { HubError } from "../hub/types";
import { t } from "../language";

export function HubDown({ error }: { error: HubError }): ReactElement {
  const start = useMutation({ mutationFn: startHub });
  const hasOnlyStopped = error.code === "hub_unavailable" || error.code === "hub_lost";
  const problem = start.error ?? (hasOnlyStopped ? undefined : error);
  return (
    <Empty
      icon={Unplug}
      title={t("The hub is not running")}
      text={t(
        "It is the background process that runs your servers and keeps the record. A client’s next call starts it too.",
      )}
    >
      {problem && <Problem error={problem} />}
      <button className="primary" disabled={start.isPending} onClick={() => start.mutate()}>
        {t("Start the hub")}
      </button>
    </Empty>
  );
}
