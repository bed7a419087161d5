import { useMutation } from "@tanstack/react-query";
import { Check, Flag } from "lucide-react";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import type { Mark } from "../hub/types";
import { setMark } from "./useActions";

export function MarkNote({ id, mark }: { id: number; mark: Mark }): ReactElement {
  const save = useMutation({ mutationFn: (note: string) => setMark(id, mark.flagged, note) });
  return (
    <div className={mark.flagged ? "mark flagged stack" : "mark stack"}>
      <label className="row">
        {mark.flagged ? <Flag /> : <Check />}
        {mark.flagged ? "Flagged" : "Reviewed"}
        <input
          className="field grow"
          aria-label="Note"
          placeholder="Add a note"
          defaultValue={mark.note}
          onKeyDown={({ key, currentTarget }) =>
            ["Enter", "Escape"].includes(key) && currentTarget.blur()
          }
          onBlur={({ target }) => target.value !== mark.note && save.mutate(target.value)}
        />
      </label>
      {save.error && <Problem error={save.error} />}
    </div>
  );
}
