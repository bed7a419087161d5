import { useMutation } from "@tanstack/react-query";
import type { FormEvent, ReactElement } from "react";

import { ask } from "../hub/client";
import { t } from "../language";
import { Problem } from "./Notice";

interface Props {
  server: string;
  keys: string[];
  /** What a new one is passed as. */
  kind: "Header" | "Variable";
}

/** A secret can be set and replaced here, and never read. */
export function Secrets({ server, keys, kind }: Props): ReactElement {
  const change = useMutation({
    mutationFn: (perform: () => Promise<unknown>) => perform(),
    gcTime: 0,
  });
  function setSecret(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const [key = "", value = ""] = ["key", "value"].map((field) =>
      String(new FormData(form).get(field)).trim(),
    );
    change.mutate(() => ask("SetSecret", { server, key, value }).then(() => form.reset()));
  }
  const row = (key?: string): ReactElement => (
    <form key={key ?? ""} className="row" onSubmit={setSecret}>
      <input
        name="key"
        className="field"
        aria-label={t("Name of the secret")}
        placeholder={t(kind)}
        required
        readOnly={!!key}
        defaultValue={key}
      />
      <input
        name="value"
        type="password"
        className="field grow"
        aria-label={key ? t("New value of {name}", { name: key }) : t("Value of the secret")}
        placeholder={key ? t("In the keyring") : t("Value")}
        required
      />
      <button>{key ? t("Replace") : t("Add the secret")}</button>
      {key && (
        <button
          type="button"
          onClick={() => change.mutate(() => ask("RemoveSecret", { server, key }))}
        >
          {t("Delete")}
        </button>
      )}
    </form>
  );
  return (
    <div className="stack">
      {[...keys.map(row), row()]}
      {change.error && <Problem error={change.error} />}
    </div>
  );
}
