import "./components.css";

import type { ReactElement } from "react";

interface Props<T> {
  label: string;
  /** Each value, with its name. */
  choices: readonly (readonly [T, string])[];
  value: T;
  onChange: (value: T) => void;
}

export function Tabs<T>({ label, choices, value, onChange }: Props<T>): ReactElement {
  return (
    <div className="row tabs" role="group" aria-label={label}>
      {choices.map(([choice, name]) => (
        <button
          key={String(choice)}
          className="quiet"
          aria-pressed={choice === value}
          onClick={() => onChange(choice)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
