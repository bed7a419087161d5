import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { type ReactElement, useEffect, useEffectEvent, useRef, useState } from "react";

import type { Language } from "../hub/types";
import { LANGUAGES } from "./languages";

interface Props {
  language: Language;
  initial: string;
  onChange: (code: string) => void;
  onRun: () => void;
}

/** Tab indents. Escape and then Tab moves on, as CodeMirror provides. */
export function Editor({ language, initial, onChange, onRun }: Props): ReactElement {
  const parent = useRef<HTMLDivElement>(null);
  const [doc] = useState(initial);
  const change = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);
  useEffect(() => {
    const view = new EditorView({
      doc,
      parent: parent.current ?? undefined,
      extensions: [
        LANGUAGES[language].syntax,
        syntaxHighlighting(classHighlighter),
        indentUnit.of(language === "python" ? "    " : "  "),
        lineNumbers(),
        bracketMatching(),
        history(),
        keymap.of([
          { key: "Mod-Enter", run: () => (run(), true) },
          indentWithTab,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.contentAttributes.of({ "aria-label": "Code" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) change(update.state.doc.toString());
        }),
      ],
    });
    return () => view.destroy();
  }, [doc, language]);
  return <div ref={parent} className="editor" />;
}
