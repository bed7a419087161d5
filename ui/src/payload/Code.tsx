import "./payload.css";

import { classHighlighter, highlightCode } from "@lezer/highlight";
import { parser as javascript } from "@lezer/javascript";
import { parser as python } from "@lezer/python";
import { Check, Copy } from "lucide-react";
import { type ReactElement, type ReactNode, useMemo, useState } from "react";

import { count } from "../components/format";
import { Text } from "../components/Text";

const PARSERS = new Map([
  ["python", python],
  ["javascript", javascript],
  ["json", javascript.configure({ top: "SingleExpression" })],
]);
/** Laying out megabytes at once would freeze the window. */
const STEP = 20_000;

export function Code({ text, language }: { text: string; language?: string }): ReactElement {
  const [limit, setLimit] = useState(STEP);
  const [copied, setCopied] = useState(false);
  const shown = useMemo(
    () => highlight(text.slice(0, limit).trimEnd(), language),
    [text, limit, language],
  );
  return (
    <div className="code" onMouseLeave={() => setCopied(false)}>
      <pre>{shown}</pre>
      <button
        className="quiet copy"
        aria-label={copied ? "Copied" : "Copy"}
        title="Copy"
        onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      >
        {copied ? <Check /> : <Copy />}
      </button>
      {text.length > limit && (
        <button className="more" onClick={() => setLimit(limit * 4)}>
          Show more ({count(text.length - limit, "character")} left)
        </button>
      )}
    </div>
  );
}

function highlight(text: string, language = ""): ReactNode {
  const parser = PARSERS.get(language);
  if (!parser || text.length > 4 * STEP) return <Text>{text}</Text>;
  const parts: ReactNode[] = [];
  const token = (code: string, classes: string): number =>
    parts.push(
      <span key={parts.length} className={classes}>
        <Text>{code}</Text>
      </span>,
    );
  const source = text.replaceAll("\r\n", "\n");
  highlightCode(source, parser.parse(source), classHighlighter, token, () => parts.push("\n"));
  return parts;
}
