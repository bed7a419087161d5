import "./components.css";

import type { LucideIcon } from "lucide-react";
import type { ReactElement } from "react";

export interface Look {
  icon: LucideIcon;
  tone: "good" | "warn" | "bad" | "busy" | "muted" | "plain";
  label: string;
}

/** A state as an icon and a word, never as a colour alone. */
export function Status({ look, iconOnly }: { look: Look; iconOnly?: boolean }): ReactElement {
  return (
    <span className={`status ${look.tone}`} title={iconOnly ? look.label : undefined}>
      <look.icon aria-label={iconOnly ? look.label : undefined} aria-hidden={!iconOnly} />
      {!iconOnly && look.label}
    </span>
  );
}
