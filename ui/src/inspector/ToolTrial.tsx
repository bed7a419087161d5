import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ReactElement, useState } from "react";

import { Editor } from "../components/Editor";
import { Fold } from "../components/Fold";
import { Notice } from "../components/Notice";
import { Text } from "../components/Text";
import { ask, CLIENT } from "../hub/client";
import type { Json } from "../payload/json";
import { CUT } from "../payload/Payload";
import { ToolOutput } from "../payload/ToolOutput";
import { Tree } from "../payload/Tree";

const MASK = "[masked]";
const BLANKS: Record<string, unknown> = {
  number: 0,
  integer: 0,
  boolean: false,
  array: [],
  object: {},
};

interface Props {
  server: string;
  tool: string;
  definition: Json | undefined;
  /** The arguments of a call in the log. */
  logged: string | undefined;
}

export function ToolTrial({ server, tool, definition, logged }: Props): ReactElement {
  const schema = definition?.at("inputSchema");
  const [text, setText] = useState(() => logged ?? blankArguments(schema));
  const run = useMutation({
    mutationFn: () => ask("CallTool", { client: CLIENT, server, tool, arguments: text }),
  });
  const lost = [MASK, CUT].find((sign) => logged?.includes(sign) && text.includes(sign));
  const start = (): void => {
    if (!run.isPending && !lost) run.mutate();
  };
  return (
    <section className="card trial" aria-label="Try it">
      <div className="stack">
        <div className="row">
          <h2 className="grow clip">
            <Text>{tool}</Text>
          </h2>
          <button
            className="primary"
            title="Ctrl+Enter"
            disabled={run.isPending || !!lost}
            onClick={start}
          >
            <Play /> Run
          </button>
        </div>
        {definition?.at("description") && (
          <p className="muted description" tabIndex={0}>
            <Text>{definition.at("description")?.string ?? ""}</Text>
          </p>
        )}
        {lost && (
          <Notice>
            The log does not hold every value. Enter each <code>{lost}</code> again.
          </Notice>
        )}
      </div>
      <Editor label="Arguments" initial={text} onChange={setText} onRun={start} />
      {schema && (
        <Fold title="Schema" folded>
          <Tree value={schema} />
        </Fold>
      )}
      <ToolOutput run={run} />
    </section>
  );
}

function blankArguments(schema: Json | undefined): string {
  const required = schema?.at("required")?.items.map((name) => name.string ?? "") ?? [];
  const blank = (name: string): [string, unknown] => {
    const property = schema?.at("properties", name);
    const example = property?.at("default") ?? property?.at("enum", "0");
    return [
      name,
      example ? JSON.parse(example.text) : (BLANKS[property?.at("type")?.string ?? ""] ?? ""),
    ];
  };
  return JSON.stringify(Object.fromEntries(required.map(blank)), null, 2);
}
