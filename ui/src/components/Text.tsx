import "./components.css";

import type { ReactElement } from "react";

/** Control characters, and those that hide or reorder text. Joiners stay: scripts need them. */
const HIDDEN = /((?![\t\n\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}])/u;

/** Text from a server or a model, with whatever would be invisible spelled out. */
export function Text({ children }: { children: string }): ReactElement {
  const spelled = children.split(HIDDEN).map((part, index) =>
    index % 2 ? (
      <span key={index} className="hidden-character">
        U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}
      </span>
    ) : (
      part
    ),
  );
  return <>{spelled}</>;
}
