import "./components.css";

import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { type ReactElement, type ReactNode, useId } from "react";

import { ask, pickFolder } from "../hub/client";
import type { HubError } from "../hub/types";
import { Problem } from "./Notice";
import { Text } from "./Text";

type Value = string | number | boolean | string[] | null;

interface Props<T> {
  /** Its key in config.toml. */
  path: string[];
  label: string;
  about?: string;
  value: T;
}

/** Sets a key of config.toml, or with `null` removes it. The JSON of these values is TOML too. */
export function useOption(path: string[]): UseMutationResult<null, HubError, Value> {
  const key = path.map((part) => (/^[\w-]+$/.test(part) ? part : JSON.stringify(part))).join(".");
  const written = (value: Value): string | null =>
    value === null || typeof value === "string" ? value : JSON.stringify(value);
  return useMutation({ mutationFn: (value) => ask("SetOption", { key, value: written(value) }) });
}

interface RowProps extends Pick<Props<never>, "label" | "about"> {
  control: (id: string) => ReactNode;
  error: HubError | null;
  children?: ReactNode;
}

function Row({ label, about, control, error, children }: RowProps): ReactElement {
  const id = useId();
  return (
    <div className="option stack">
      <div className="row">
        <div className="grow">
          <label htmlFor={id}>
            <Text>{label}</Text>
          </label>
          {about && <p className="muted">{about}</p>}
        </div>
        {control(id)}
      </div>
      {children}
      {error && <Problem error={error} />}
    </div>
  );
}

export function Toggle({ path, value, ...text }: Props<boolean>): ReactElement {
  const { mutate, error } = useOption(path);
  const control = (id: string): ReactNode => (
    <input id={id} type="checkbox" checked={value} onChange={() => mutate(!value)} />
  );
  return <Row {...text} control={control} error={error} />;
}

export function Field({
  path,
  value,
  placeholder,
  ...text
}: Props<string | number | null> & { placeholder: string }): ReactElement {
  const { mutate, error } = useOption(path);
  const shown = String(value ?? "");
  const control = (id: string): ReactNode => (
    <input
      key={shown}
      id={id}
      className="field"
      placeholder={placeholder}
      spellCheck={false}
      defaultValue={shown}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      onBlur={({ target }) =>
        (error || target.value !== shown) && mutate(target.value.trim() || null)
      }
    />
  );
  return <Row {...text} control={control} error={error} />;
}

export function Choices({
  path,
  value,
  choices,
  ...text
}: Props<string[]> & { choices: Record<string, string> }): ReactElement {
  const { mutate, error } = useOption(path);
  return (
    <Row {...text} control={() => null} error={error}>
      <div className="row wrap" role="group" aria-label={text.label}>
        {Object.entries(choices).map(([choice, name]) => (
          <label key={choice} className="row">
            <input
              type="checkbox"
              checked={value.includes(choice)}
              onChange={({ target }) =>
                mutate(target.checked ? [...value, choice] : value.filter((it) => it !== choice))
              }
            />
            {name}
          </label>
        ))}
      </div>
    </Row>
  );
}

export function Folders({ path, value, ...text }: Props<string[]>): ReactElement {
  const { mutate, error } = useOption(path);
  const add = async (): Promise<void> => {
    const folder = await pickFolder();
    if (folder) mutate([...new Set([...value, folder])]);
  };
  const control = (): ReactNode => (
    <button aria-label={`Add to ${text.label}`} onClick={() => void add()}>
      <Plus /> Add…
    </button>
  );
  return (
    <Row {...text} control={control} error={error}>
      {value.map((folder) => (
        <div key={folder} className="row entry">
          <code className="grow">
            <Text>{folder}</Text>
          </code>
          <button
            className="quiet"
            aria-label={`Remove ${folder}`}
            onClick={() => mutate(value.filter((it) => it !== folder))}
          >
            <X />
          </button>
        </div>
      ))}
    </Row>
  );
}
