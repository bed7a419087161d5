import {
  CircleAlert,
  CircleCheck,
  CircleMinus,
  CirclePlus,
  CircleX,
  KeyRound,
  Route,
  Undo2,
} from "lucide-react";
import type { ReactElement } from "react";

import { commandLine, count } from "../components/format";
import { Problem } from "../components/Notice";
import { type Look, Status } from "../components/Status";
import { Text } from "../components/Text";
import type { Check, EntryAction, EntryChange } from "../hub/types";
import { signIn } from "./progress";

const ACTIONS: Record<EntryAction, Look & { tokens?: string }> = {
  add: { icon: CirclePlus, tone: "plain", label: "Will be added" },
  wrap: { icon: Route, tone: "plain", label: "Will be on record", tokens: "moves to the keyring" },
  mend: { icon: Route, tone: "warn", label: "Needs updating", tokens: "in the keyring" },
  keep: { icon: CircleCheck, tone: "good", label: "On record", tokens: "in the keyring" },
  skip: { icon: CircleAlert, tone: "warn", label: "Not on record" },
  restore: {
    icon: Undo2,
    tone: "plain",
    label: "Will be given back",
    tokens: "returns to the file",
  },
  remove: { icon: CircleMinus, tone: "plain", label: "Will be removed" },
};

interface Props {
  client: string;
  caption: string;
  entries: EntryChange[];
  checks: Check[];
}

export function Entries({ client, caption, entries, checks }: Props): ReactElement {
  return (
    <div className="stack">
      <h3>{caption}</h3>
      <ul className="entries">
        {entries.map((entry) => (
          <Entry
            key={entry.key}
            client={client}
            entry={entry}
            check={checks.find((check) => check.key === entry.key)}
          />
        ))}
      </ul>
    </div>
  );
}

interface EntryProps {
  client: string;
  entry: EntryChange;
  check: Check | undefined;
}

function Entry({ client, entry, check }: EntryProps): ReactElement {
  const needsSignIn = entry.unreached?.sign_in;
  const action = ACTIONS[entry.action];
  const isMiniCc = entry.command.length === 0 && entry.key.startsWith("mini-cc") && !entry.note;
  return (
    <li>
      <b>
        <Text>{entry.key}</Text>
      </b>
      <div className="muted">
        {isMiniCc && <p>Runs the model’s code in a sandbox.</p>}
        <code>
          <Text>{commandLine(entry.command)}</Text>
        </code>
        {entry.secrets.map((secret) => (
          <p key={secret} className="row secret">
            <KeyRound />
            <span>
              <code>{secret}</code> {action.tokens}
            </span>
          </p>
        ))}
        {needsSignIn ? (
          <p className="row">
            <span>Sign in through MCP Tray, and it goes on record.</span>
            <button onClick={() => void signIn(client, needsSignIn)}>Sign in…</button>
          </p>
        ) : (
          entry.note && (
            <p>
              <Text>{entry.note}</Text>
            </p>
          )
        )}
        {check?.error && <Problem error={check.error} />}
      </div>
      <Status look={check ? verdict(check) : action} />
    </li>
  );
}

function verdict({ tools }: Check): Look {
  return tools === null
    ? { icon: CircleX, tone: "bad", label: "Does not answer" }
    : { icon: CircleCheck, tone: "good", label: `Answers, ${count(tools, "tool")}` };
}
