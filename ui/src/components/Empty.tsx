import "./components.css";

import type { LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  title: string;
  text: string;
  /** The next step. */
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, text, children }: Props): ReactElement {
  return (
    <div className="empty stack">
      <Icon />
      <h2>{title}</h2>
      <p className="muted">{text}</p>
      {children}
    </div>
  );
}
