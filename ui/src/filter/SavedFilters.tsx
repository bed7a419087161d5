import { useMutation, useQuery } from "@tanstack/react-query";
import { Bookmark, BookmarkPlus, BookmarkX, Flag, TriangleAlert } from "lucide-react";
import { type ReactElement, useState } from "react";

import { type Action, Menu } from "../components/Menu";
import { Problem } from "../components/Notice";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import type { SaveFilter } from "../hub/types";
import { t } from "../language";
import { finish, join } from "./terms";

interface Props {
  query: string;
  onChange: (query: string) => void;
}

export function SavedFilters({ query, onChange }: Props): ReactElement {
  const { data: filters = {} } = useQuery(hubQuery("ListFilters", {}));
  const [name, setName] = useState<string>();
  const save = useMutation({
    mutationFn: (filter: SaveFilter) => ask("SaveFilter", filter),
    onSuccess: () => setName(undefined),
  });
  const [current, saved] = [finish(query).join(" "), Object.entries(filters)];
  const [known] = saved.find(([, text]) => text === current) ?? [];
  const use = (label: string, text = "", icon = Bookmark): Action => ({
    label,
    icon,
    run: () => onChange(join(finish(text))),
  });
  const change: Action = known
    ? {
        label: t("Forget “{name}”", { name: known }),
        icon: BookmarkX,
        run: () => save.mutate({ name: known, query: null }),
      }
    : { label: t("Save this filter…"), icon: BookmarkPlus, run: () => setName("") };
  return (
    <div className="saved">
      <Menu
        groups={[
          [use(t("Failed"), "is:failed", TriangleAlert), use(t("Flagged"), "is:flagged", Flag)],
          saved.map(([label, text]) => use(label, text)),
          current ? [change] : [],
        ]}
      >
        <button className="quiet" aria-label={t("Saved filters")} title={t("Saved filters")}>
          <Bookmark fill={known ? "currentColor" : "none"} />
        </button>
      </Menu>
      {name !== undefined && (
        <form
          className="popup stack"
          onKeyDown={(event) => event.key === "Escape" && setName(undefined)}
          onSubmit={(event) => {
            event.preventDefault();
            save.mutate({ name, query: current });
          }}
        >
          <div className="row">
            <input
              autoFocus
              className="field grow"
              aria-label={t("Name of the filter")}
              placeholder={t("Name")}
              value={name}
              onChange={(event) => setName(event.target.value)}
            />
            <button className="primary">{t("Save")}</button>
            <button type="button" onClick={() => setName(undefined)}>
              {t("Cancel")}
            </button>
          </div>
          {save.error && <Problem error={save.error} />}
        </form>
      )}
    </div>
  );
}
