import { Check, Copy } from "lucide-react";
import { type ReactElement, useState } from "react";

import { t } from "../language";

export function CopyButton({ text }: { text: string }): ReactElement {
  const [copied, setCopied] = useState(false);
  return (
    <button
      className="quiet copy"
      aria-label={copied ? t("Copied") : t("Copy")}
      title={t("Copy")}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onMouseLeave={() => setCopied(false)}
    >
      {copied ? <Check /> : <Copy />}
    </button>
  );
}
