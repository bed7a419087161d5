import { useMutation } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useEffect, useRef, useState } from "react";

import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import { t } from "../language";
import { useNavigation } from "./navigation";
import { type Command, useCommands } from "./useCommands";

const MOST_SHOWN = 50;

export function Palette({ onClose }: { onClose: () => void }): ReactElement {
  const go = useNavigation();
  const dialog = useRef<HTMLDialogElement>(null);
  const [typed, setTyped] = useState("");
  const [current, setCurrent] = useState(0);
  useEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
    dialog.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }, [current, typed]);

  const wanted = typed.trim().toLowerCase();
  const begins = ([label, , , alias = label]: Command): number =>
    Number([label, alias].some((name) => name.toLowerCase().startsWith(wanted)));
  const fits = ([label, , , alias = ""]: Command): boolean =>
    wanted.split(/\s+/).every((word) => `${label} ${alias}`.toLowerCase().includes(word));
  const found = useCommands()
    .filter(fits)
    .sort((a, b) => begins(b) - begins(a))
    .slice(0, MOST_SHOWN);
  if (wanted)
    found.push([
      t("Search the log for {text}", { text: typed }),
      Search,
      () => go.showCalls(typed),
    ]);

  const action = useMutation({
    mutationFn: async ([, , run]: Command) => await run(),
    onSuccess: () => dialog.current?.close(),
  });
  function onKeyDown(event: KeyboardEvent): void {
    // An input method takes these keys while it composes.
    if (event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setCurrent((current + step + found.length) % found.length);
    else if (event.key === "Enter" && found[current]) action.mutate(found[current]);
    else return;
    event.preventDefault();
  }
  return (
    <dialog
      ref={dialog}
      className="palette"
      aria-label={t("Commands")}
      onClose={onClose}
      onClick={({ target }) => target === dialog.current && dialog.current.close()}
    >
      <div className="stack">
        <input
          className="field"
          role="combobox"
          aria-label={t("Command")}
          aria-expanded
          aria-controls="commands"
          aria-activedescendant={`command-${current}`}
          placeholder={t("Type a view, a server or something to do")}
          spellCheck={false}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            setCurrent(0);
          }}
          onKeyDown={onKeyDown}
        />
        {action.error && <Problem error={action.error} />}
        <div id="commands" className="popup" role="listbox" aria-label={t("Commands")}>
          {found.map((command, index) => {
            const [label, Icon] = command;
            return (
              <div
                key={index}
                id={`command-${index}`}
                className="row"
                role="option"
                aria-selected={index === current}
                onClick={() => action.mutate(command)}
              >
                <Icon />
                <span className="clip">
                  <Text>{label}</Text>
                </span>
              </div>
            );
          })}
        </div>
      </div>
    </dialog>
  );
}
