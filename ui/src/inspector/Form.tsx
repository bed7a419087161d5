import { type ReactElement, useId } from "react";

import { Text } from "../components/Text";
import { t } from "../language";
import { Json } from "../payload/json";
import { type FormField, isValid, type Typed } from "./fields";

interface Props {
  fields: FormField[];
  typed: Typed;
  onChange: (typed: Typed) => void;
  onRun: () => void;
}

export function Form({ fields, typed, onChange, onRun }: Props): ReactElement {
  if (fields.length === 0) return <p className="muted">{t("It takes no arguments.")}</p>;
  return (
    <div
      className="form"
      onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && onRun()}
    >
      {fields.map((field) => (
        <Row
          key={field.name}
          field={field}
          held={typed.get(field.name) ?? ""}
          onChange={(held) => onChange(new Map(typed).set(field.name, held))}
        />
      ))}
    </div>
  );
}

const shown = (json: string): string => new Json(json).string ?? json;

interface RowProps {
  field: FormField;
  held: string;
  onChange: (held: string) => void;
}

function Row({ field, held, onChange }: RowProps): ReactElement {
  const { name, kind, isRequired, about, choices, fallback } = field;
  const id = useId();
  const isWrong = !isValid(field, held);
  const control = {
    id,
    className: "field",
    value: held,
    "aria-label": name,
    "aria-required": isRequired,
    "aria-invalid": isWrong,
    "aria-describedby": `${id}-about`,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  const hint = fallback && fallback !== "null" ? shown(fallback) : undefined;
  return (
    <>
      <label htmlFor={id}>
        <code>
          <Text>{name}</Text>
        </code>
        {isRequired && <span className="tag">{t("required")}</span>}
      </label>
      <div>
        {kind === "choice" ? (
          <select {...control}>
            <option value="">{hint ? t("Default: {value}", { value: hint }) : t("Not set")}</option>
            {choices.map((choice) => (
              <option key={choice} value={choice}>
                {shown(choice)}
              </option>
            ))}
          </select>
        ) : (
          <textarea
            {...control}
            rows={Math.min(12, held.split("\n").length)}
            spellCheck={false}
            placeholder={hint ?? { text: "", number: t("A number"), json: "JSON" }[kind]}
          />
        )}
        <div id={`${id}-about`}>
          {isWrong && (
            <p className="wrong">{kind === "number" ? t("Enter a number.") : t("Enter JSON.")}</p>
          )}
          {about && (
            <p className="muted">
              <Text>{about}</Text>
            </p>
          )}
        </div>
      </div>
    </>
  );
}
