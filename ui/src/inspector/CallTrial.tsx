import { type ReactElement, useState } from "react";

import { Editor } from "../components/Editor";
import { Fold } from "../components/Fold";
import { Notice } from "../components/Notice";
import { Tabs } from "../components/Tabs";
import { t } from "../language";
import type { Json } from "../payload/json";
import { CUT } from "../payload/Payload";
import { Tree } from "../payload/Tree";
import { Form } from "./Form";
import { fieldsOf, fieldsOfPrompt, fill, isValid, type Typed, write } from "./fields";
import { type Session, useProbe } from "./session";
import { TrialCard } from "./TrialCard";

const MASK = "[masked]";

interface Props {
  session: Session;
  action: "call" | "prompt";
  name: string;
  definition: Json | undefined;
  /** The arguments of a call in the log. */
  logged: string | undefined;
}

/** Calls a tool or gets a prompt. */
export function CallTrial({ session, action, name, definition, logged }: Props): ReactElement {
  const schema = definition?.at("inputSchema");
  const fields = action === "call" ? fieldsOf(schema) : fieldsOfPrompt(definition);
  // A text while the JSON is shown, and the form's values otherwise.
  const [given, setGiven] = useState<string | Typed>(() =>
    logged === undefined ? new Map() : (fill(fields, logged) ?? logged),
  );
  const [doesNotFit, setDoesNotFit] = useState(false);
  const isRaw = typeof given === "string";
  const text = isRaw ? given : write(fields, given);
  const lost = [MASK, CUT].find((sign) => logged?.includes(sign) && text.includes(sign));
  const isReady = !lost && (isRaw || fields.every((it) => isValid(it, given.get(it.name))));

  const probing = useProbe(session, "probe");
  const run = (): void => {
    if (isReady && !probing.isPending) probing.mutate({ action, name, arguments: text });
  };
  function showRaw(wanted: boolean): void {
    const next = wanted ? text : isRaw ? fill(fields, text) : given;
    setDoesNotFit(next === undefined);
    setGiven(next ?? given);
  }
  const ways = [
    [false, t("Form")],
    [true, "JSON"],
  ] as const;
  return (
    <TrialCard
      title={name}
      definition={definition}
      verb={t("Run")}
      probing={probing}
      onRun={isReady ? run : undefined}
      actions={
        <Tabs label={t("Enter arguments as")} choices={ways} value={isRaw} onChange={showRaw} />
      }
    >
      {(lost ?? doesNotFit) && (
        <div>
          <Notice>
            {lost
              ? t("The log does not hold every value. Enter each {sign} again.", { sign: lost })
              : t("The form cannot hold these arguments, so they stay JSON.")}
          </Notice>
        </div>
      )}
      {isRaw ? (
        <Editor label={t("Arguments")} initial={text} onChange={setGiven} onRun={run} />
      ) : (
        <Form fields={fields} typed={given} onChange={setGiven} onRun={run} />
      )}
      {schema && (
        <Fold title={t("Schema")} folded>
          <Tree value={schema} />
        </Fold>
      )}
    </TrialCard>
  );
}
