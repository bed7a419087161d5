import { Check, Flag } from "lucide-react";
import type { ReactElement } from "react";

import type { Mark } from "../hub/types";
import { t } from "../language";
import { setMark } from "./marks";

export function MarkNote({ id, mark }: { id: number; mark: Mark }): ReactElement {
  return (
    <div className={mark.flagged ? "mark flagged stack" : "mark stack"}>
      <label className="row">
        {mark.flagged ? <Flag /> : <Check />}
        {mark.flagged ? t("Flagged") : t("Reviewed")}
        <input
          className="field grow"
          aria-label={t("Note")}
          placeholder={t("Add a note")}
          defaultValue={mark.note}
          onKeyDown={({ key, currentTarget }) =>
            ["Enter", "Escape"].includes(key) && currentTarget.blur()
          }
          onBlur={({ target }) =>
            target.value !== mark.note && setMark(id, mark.flagged, target.value)
          }
        />
      </label>
    </div>
  );
}
