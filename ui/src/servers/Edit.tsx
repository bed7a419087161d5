import { useMutation } from "@tanstack/react-query";
import { type FormEvent, type ReactElement, useState } from "react";

import { Notice, Problem } from "../components/Notice";
import { ask } from "../hub/client";
import type { Notes, ServerInfo } from "../hub/types";

interface Props {
  server: ServerInfo;
  onRemoved: (notes: Notes) => void;
}

/** A secret can be set and replaced here, and never read. */
export function Edit({ server: { name, secrets, url }, onRemoved }: Props): ReactElement {
  const change = useMutation({
    mutationFn: (perform: () => Promise<unknown>) => perform(),
    gcTime: 0,
  });
  const [isRemoving, setRemoving] = useState(false);
  function setSecret(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const [key = "", value = ""] = ["key", "value"].map((field) =>
      String(new FormData(form).get(field)).trim(),
    );
    change.mutate(() => ask("SetSecret", { server: name, key, value }).then(() => form.reset()));
  }
  const row = (key?: string): ReactElement => (
    <form key={key ?? ""} className="row" onSubmit={setSecret}>
      <input
        name="key"
        className="field"
        aria-label="Name of the secret"
        placeholder={url ? "Header" : "Variable"}
        required
        readOnly={!!key}
        defaultValue={key}
      />
      <input
        name="value"
        type="password"
        className="field grow"
        aria-label={key ? `New value of ${key}` : "Value of the secret"}
        placeholder={key ? "In the keyring" : "Value"}
        required
      />
      <button>{key ? "Replace" : "Add the secret"}</button>
      {key && (
        <button
          type="button"
          onClick={() => change.mutate(() => ask("RemoveSecret", { server: name, key }))}
        >
          Delete
        </button>
      )}
    </form>
  );
  return (
    <div className="stack">
      {[...secrets.map(row), row()]}
      {change.error && <Problem error={change.error} />}
      {isRemoving ? (
        <Notice>
          <div className="row">
            <p className="grow">
              Its secrets and guard rails go with it. Its calls stay on record.
            </p>
            <button onClick={() => setRemoving(false)}>Cancel</button>
            <button
              onClick={() => change.mutate(() => ask("RemoveServer", { name }).then(onRemoved))}
            >
              Remove now
            </button>
          </div>
        </Notice>
      ) : (
        <p>
          <button onClick={() => setRemoving(true)}>Remove this server…</button>
        </p>
      )}
    </div>
  );
}
