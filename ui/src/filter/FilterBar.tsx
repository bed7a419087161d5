import "./filter.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Search, X } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useRef, useState } from "react";

import { clientName } from "../components/format";
import { Text } from "../components/Text";
import { useKey } from "../components/useKey";
import { hubQuery } from "../hub/queries";
import { fromHub, t } from "../language";
import { finish, join, split } from "./terms";

interface Props {
  query: string;
  onChange: (query: string) => void;
}

export function FilterBar({ query, onChange }: Props): ReactElement {
  const input = useRef<HTMLInputElement>(null);
  const { chips, draft } = split(query);
  const [suggesting, setSuggesting] = useState(false);
  const [active, setActive] = useState(-1);
  // An input method types spaces between syllables, which must not end the term.
  const [composing, setComposing] = useState<string>();
  const { data = [] } = useQuery({
    ...hubQuery("SuggestTerms", { typed: draft }),
    enabled: suggesting,
    staleTime: 0,
    placeholderData: keepPreviousData,
  });
  const suggestions = suggesting ? data.filter(({ text }) => text !== draft) : [];

  useKey("Mod-f", () => input.current?.focus());

  function change(changed: string): void {
    onChange(changed);
    setActive(-1);
    setComposing(undefined);
    setSuggesting(split(changed).draft !== "");
  }

  const accept = (text: string): void =>
    change(text.endsWith(":") ? join(chips, text) : join([...chips, text]));

  function onKeyDown(event: KeyboardEvent): void {
    const [chosen, last] = [suggestions[active], chips.at(-1)];
    if (event.nativeEvent.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      setSuggesting(true);
      const moved = active + (event.key === "ArrowDown" ? 1 : -1);
      setActive(Math.max(-1, Math.min(moved, suggestions.length - 1)));
    } else if (chosen && (event.key === "Enter" || event.key === "Tab")) accept(chosen.text);
    else if (event.key === "Enter") change(join(finish(query)));
    else if (event.key === "Backspace" && !draft && last) change(join(chips.slice(0, -1), last));
    else if (event.key === "Escape" && suggestions.length > 0) setSuggesting(false);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div className="search row grow" onClick={() => input.current?.focus()}>
      <Search />
      {chips.map((chip, index) => (
        <span key={index} className={chip.startsWith("-") ? "chip negated" : "chip"} title={chip}>
          <span className="clip">
            <Text>{chip}</Text>
          </span>
          <button
            className="quiet"
            aria-label={t("Remove {name}", { name: chip })}
            onClick={() => onChange(join(chips.toSpliced(index, 1), draft))}
          >
            <X />
          </button>
        </span>
      ))}
      <input
        ref={input}
        role="combobox"
        aria-label={t("Filter calls")}
        aria-expanded={suggestions.length > 0}
        aria-controls="suggestions"
        aria-activedescendant={suggestions[active] && `suggestion-${active}`}
        placeholder={chips.length > 0 ? "" : t("Search payloads, or filter: is:failed since:1h")}
        spellCheck={false}
        value={composing ?? draft}
        onChange={({ target, nativeEvent }) =>
          (nativeEvent as InputEvent).isComposing
            ? setComposing(target.value)
            : change(join(chips, target.value))
        }
        onCompositionEnd={({ currentTarget }) => change(join(chips, currentTarget.value))}
        onClick={() => setSuggesting(true)}
        onBlur={() => setSuggesting(false)}
        onKeyDown={onKeyDown}
      />
      {suggestions.length > 0 && (
        <ul id="suggestions" className="popup" role="listbox" aria-label={t("Suggestions")}>
          {suggestions.map(({ text, hint }, index) => (
            <li
              key={text}
              id={`suggestion-${index}`}
              className="row"
              role="option"
              aria-selected={index === active}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => accept(text)}
            >
              <span className="grow clip">
                <Text>{text}</Text>
              </span>
              <span className="muted">{fromHub(hint) || otherName(text)}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** What the list calls a client, where that is not the name that it gave. */
function otherName(term: string): string {
  const [, name = ""] = /^-?client:(.*)/.exec(term) ?? [];
  return clientName(name) === name ? "" : clientName(name);
}
