import "./payload.css";

import { ChevronRight } from "lucide-react";
import { type ReactElement, useContext, useMemo, useState } from "react";

import { Searched } from "../components/searched";
import { Found } from "../components/Text";
import { counted, numeral, t } from "../language";
import { Code } from "./Code";
import { CopyButton } from "./CopyButton";
import type { Json } from "./json";

const STEP = 100;
/** What starts unfolded: text this short, and this many matches at each level. */
const SHORT = 400;
const MOST_MATCHES = 3;
const DEEPEST_UNFOLDED = 6;

export function Tree({ value }: { value: Json }): ReactElement {
  return (
    <div className="code tree">
      {value.entries.length > 0 ? <Children parent={value} depth={0} /> : <Leaf value={value} />}
      <CopyButton text={value.text} />
    </div>
  );
}

function Children({ parent, depth }: { parent: Json; depth: number }): ReactElement {
  const [limit, setLimit] = useState(STEP);
  const pattern = useContext(Searched);
  const { entries } = parent;
  const matching = useMemo(() => firstMatches(entries, pattern), [entries, pattern]);
  const shown = [...entries.slice(0, limit).keys(), ...matching.filter((index) => index >= limit)];
  return (
    <ul>
      {shown.map((index) => {
        const [name, value] = entries[index] as [string, Json];
        const isSlight = value.text.length < SHORT && entries.length < STEP;
        const unfolded = isSlight || entries.length < 4 || matching.includes(index);
        const branch = { name, value, depth, unfolded: unfolded && depth < DEEPEST_UNFOLDED };
        return <Branch key={index} {...branch} />;
      })}
      {entries.length > limit && (
        <li>
          <button onClick={() => setLimit(limit + 4 * STEP)}>
            {t("Show more ({count} left)", { count: numeral(entries.length - limit) })}
          </button>
        </li>
      )}
    </ul>
  );
}

function firstMatches(entries: [string, Json][], pattern: RegExp | undefined): number[] {
  const found: number[] = [];
  for (const [index, [, { text }]] of entries.entries()) {
    if (!pattern || found.length === MOST_MATCHES) break;
    const plain = text.replace(/(?:\\u....|\\.)+/g, (run) => JSON.parse(`"${run}"`) as string);
    if (plain.search(pattern) >= 0) found.push(index);
  }
  return found;
}

interface BranchProps {
  name: string;
  value: Json;
  depth: number;
  unfolded: boolean;
}

function Branch({ name, value, depth, unfolded }: BranchProps): ReactElement {
  const [chosen, setChosen] = useState<boolean>();
  const [open, size] = [chosen ?? unfolded, value.entries.length];
  const label = (
    <span className="key">
      <Found>{name.slice(0, SHORT)}</Found>
    </span>
  );
  if (size === 0 && value.text.length < SHORT) {
    return (
      <li className="leaf">
        {label}
        <Leaf value={value} />
      </li>
    );
  }
  const extent = value.isArray
    ? counted(size, "1 item", "{count} items")
    : counted(size, "1 field", "{count} fields");
  return (
    <li>
      <button className="quiet" aria-expanded={open} onClick={() => setChosen(!open)}>
        <ChevronRight />
        {label}
        <span className="clip">
          {size ? extent : !open && <Found>{value.text.slice(0, 80)}</Found>}
        </span>
      </button>
      {open && (size ? <Children parent={value} depth={depth + 1} /> : <Leaf value={value} />)}
    </li>
  );
}

function Leaf({ value }: { value: Json }): ReactElement {
  const string = useMemo(() => value.string, [value]);
  if (value.text.length >= SHORT) return <Code text={string ?? value.text} />;
  return (
    <span className={string === undefined ? "tok-number" : "tok-string"}>
      <Found>{string === undefined ? value.text : `"${string}"`}</Found>
    </span>
  );
}
