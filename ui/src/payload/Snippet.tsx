import "./payload.css";

import type { ReactElement } from "react";

import { Code } from "./Code";

/** Text to copy into another program. */
export function Snippet({ label, text }: { label: string; text: string }): ReactElement {
  return (
    <figure className="snippet">
      <figcaption className="muted">{label}</figcaption>
      <Code text={text} />
    </figure>
  );
}
