import type { ReactElement } from "react";

import { Notice, Problem } from "../components/Notice";
import { Found } from "../components/Text";
import type { HubError } from "../hub/types";
import { t } from "../language";
import type { Json } from "../payload/json";
import { Tree } from "../payload/Tree";

const LONGEST = 2000;

export function Failure({ error }: { error: Json | undefined }): ReactElement {
  if (!error)
    return (
      <Notice>{t("The connection ended before an answer came. The call may have run.")}</Notice>
    );
  const [message, data] = [error.at("message")?.string, error.at("data")];
  const [code, cause, fix] = ["code", "cause", "fix"].map((key) =>
    data?.at(key)?.string?.slice(0, LONGEST),
  );
  if (code && cause && fix) return <Problem error={{ code, cause, fix } as HubError} />;
  return (
    <div className="stack">
      {message && (
        <Notice bad>
          <Found>{message.slice(0, LONGEST)}</Found>
        </Notice>
      )}
      {(data || !message || message.length > LONGEST) && <Tree value={error} />}
    </div>
  );
}
