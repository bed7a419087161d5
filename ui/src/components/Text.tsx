import "./components.css";

import { type ReactElement, type ReactNode, useContext } from "react";

import { matches, Searched, type Span } from "./searched";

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

/** The same for part of a payload, with what the filter searches for marked. */
export function Found({ children, spans }: { children: string; spans?: Span[] }): ReactElement {
  const pattern = useContext(Searched);
  const parts: ReactNode[] = [];
  let shown = 0;
  for (const [start, end] of spans ?? matches(children, pattern)) {
    parts.push(
      <Text key={`before-${start}`}>{children.slice(shown, Math.max(0, start))}</Text>,
      <mark key={start}>
        <Text>{children.slice(Math.max(0, start), end)}</Text>
      </mark>,
    );
    shown = end;
  }
  return (
    <>
      {parts}
      <Text>{children.slice(shown)}</Text>
    </>
  );
}
