import "./components.css";

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { type ReactElement, useEffect, useEffectEvent, useRef, useState } from "react";

const JSON_SYNTAX = javascriptLanguage.configure({ top: "SingleExpression" });

interface Props {
  label: string;
  syntax?: Extension;
  initial: string;
  onChange: (code: string) => void;
  onRun: () => void;
}

/** Tab indents. Escape and then Tab moves on, as CodeMirror provides. */
export function Editor({
  label,
  syntax = JSON_SYNTAX,
  initial,
  onChange,
  onRun,
}: Props): ReactElement {
  const parent = useRef<HTMLDivElement>(null);
  const [doc] = useState(initial);
  const change = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);
  useEffect(() => {
    const view = new EditorView({
      doc,
      parent: parent.current ?? undefined,
      extensions: [
        syntax,
        syntaxHighlighting(classHighlighter),
        lineNumbers(),
        bracketMatching(),
        history(),
        keymap.of([
          { key: "Mod-Enter", run: () => (run(), true) },
          indentWithTab,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) change(update.state.doc.toString());
        }),
      ],
    });
    return () => view.destroy();
  }, [doc, label, syntax]);
  return <div ref={parent} className="editor" />;
}
