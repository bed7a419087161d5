import "./payload.css";

import { classHighlighter, highlightCode } from "@lezer/highlight";
import { parser as javascript } from "@lezer/javascript";
import { parser as python } from "@lezer/python";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactElement, type ReactNode, useContext, useMemo, useState } from "react";

import { matches, Searched, type Span } from "../components/searched";
import { Found } from "../components/Text";
import { t } from "../language";
import { CopyButton } from "./CopyButton";

const PARSERS = new Map([
  ["python", python],
  ["javascript", javascript],
  ["json", javascript.configure({ top: "SingleExpression" })],
]);
/** Laying out megabytes at once would freeze the window. */
const PAGE = 20_000;

export function Code({ text, language }: { text: string; language?: string }): ReactElement {
  const pattern = useContext(Searched);
  const [chosen, setChosen] = useState<number>();
  const firstMatch = useMemo(() => (pattern ? text.search(pattern) : 0), [text, pattern]);
  const pages = Math.ceil(text.length / PAGE);
  const page = chosen ?? Math.floor(Math.max(0, firstMatch) / PAGE);
  const shown = useMemo(
    () => highlight(pageOf(text, page), page === 0 ? language : undefined, pattern),
    [text, page, language, pattern],
  );
  return (
    <div className="code">
      {pages > 1 && (
        <div className="row pager muted">
          <button
            className="quiet"
            aria-label={t("Previous part")}
            disabled={page === 0}
            onClick={() => setChosen(page - 1)}
          >
            <ChevronLeft />
          </button>
          {t("Part {page} of {pages}", { page: page + 1, pages })}
          <button
            className="quiet"
            aria-label={t("Next part")}
            disabled={page === pages - 1}
            onClick={() => setChosen(page + 1)}
          >
            <ChevronRight />
          </button>
        </div>
      )}
      <pre>{shown}</pre>
      <CopyButton text={text} />
    </div>
  );
}

/** A page never ends within a surrogate pair. */
function pageOf(text: string, page: number): string {
  const bound = (at: number): number => at + Number((text.codePointAt(at - 1) ?? 0) > 0xffff);
  const part = text.slice(bound(page * PAGE), bound((page + 1) * PAGE));
  return part.replaceAll("\r\n", "\n").trimEnd();
}

function highlight(text: string, language = "", pattern?: RegExp): ReactNode {
  const parser = PARSERS.get(language);
  if (!parser) return <Found>{text}</Found>;
  const [parts, found] = [[] as ReactNode[], matches(text, pattern)];
  let at = 0;
  const token = (code: string, classes = ""): void => {
    const spans = found
      .filter(([start, end]) => end > at && start < at + code.length)
      .map(([start, end]): Span => [start - at, end - at]);
    parts.push(
      <span key={at} className={classes}>
        <Found spans={spans}>{code}</Found>
      </span>,
    );
    at += code.length;
  };
  highlightCode(text, parser.parse(text), classHighlighter, token, () => token("\n"));
  return parts;
}
