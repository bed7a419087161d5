import { type ReactElement, useState } from "react";

import { t } from "../language";
import { Notice } from "./Notice";

interface Props {
  label: string;
  warning: string;
  confirmation: string;
  onConfirm: () => void;
}

/** A button that says what it would do before it does it. */
export function Confirm({ label, warning, confirmation, onConfirm }: Props): ReactElement {
  const [step, setStep] = useState<"fresh" | "asking" | "answered">("fresh");
  if (step !== "asking") {
    return (
      <p>
        <button autoFocus={step === "answered"} onClick={() => setStep("asking")}>
          {label}
        </button>
      </p>
    );
  }
  return (
    <Notice>
      <div
        className="row"
        onClick={({ target }) => target instanceof HTMLButtonElement && setStep("answered")}
      >
        <p className="grow">{warning}</p>
        <button autoFocus>{t("Cancel")}</button>
        <button onClick={onConfirm}>{confirmation}</button>
      </div>
    </Notice>
  );
}
