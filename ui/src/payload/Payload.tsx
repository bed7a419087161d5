import "./payload.css";

import { File } from "lucide-react";
import type { ReactElement } from "react";

import { Text } from "../components/Text";
import { Code } from "./Code";
import { asObject, type Json, type JsonObject, pretty } from "./json";

/** Not SVG, which is a document and not a picture. */
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** With more parts than this, a payload reads better as JSON. */
const MOST_PARTS = 100;

export function JsonBlock({ value }: { value: Json }): ReactElement {
  return <Code text={pretty(value)} language="json" />;
}

/** Each argument by its name. Long text gets a block, highlighted if it is code. */
export function Arguments({ value }: { value: Json }): ReactElement {
  const fields = asObject(value);
  const entries = Object.entries(fields ?? {});
  if (!fields || entries.length > MOST_PARTS) return <JsonBlock value={value} />;
  if (entries.length === 0) return <p className="muted">None.</p>;
  const language = typeof fields.language === "string" ? fields.language : undefined;
  return (
    <dl className="fields">
      {entries.map(([name, field = null]) => {
        const text = typeof field === "string" ? field : pretty(field);
        const isBlock = name === "code" || text.length > 60 || text.includes("\n");
        const syntax = typeof field !== "string" ? "json" : name === "code" ? language : undefined;
        return (
          <div key={name} className={isBlock ? "block" : undefined}>
            <dt>
              <Text>{name}</Text>
            </dt>
            <dd>
              {isBlock ? (
                <Code text={text} language={syntax} />
              ) : (
                <code>
                  <Text>{text}</Text>
                </code>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

/** A tool's content as the model got it; any other result as JSON. */
export function Result({ value }: { value: Json }): ReactElement {
  const content = asObject(value)?.content;
  if (!Array.isArray(content) || content.length === 0 || content.length > MOST_PARTS) {
    return <JsonBlock value={value} />;
  }
  return (
    <div className="stack">
      {content.map((block, index) => (
        <Block key={index} block={asObject(block) ?? { value: block }} />
      ))}
    </div>
  );
}

function Block({ block }: { block: JsonObject }): ReactElement {
  const { type, text, data, mimeType, name, uri } = block;
  if (type === "text" && typeof text === "string") return <Code text={text} />;
  if (type === "image" && typeof data === "string" && PICTURES.includes(mimeType as string)) {
    return (
      <img
        className="picture"
        alt="A picture in the result"
        src={`data:${mimeType as string};base64,${data}`}
      />
    );
  }
  if (type === "resource_link" && typeof name === "string" && typeof uri === "string") {
    return (
      <p className="row" title={uri}>
        <File aria-label="Link to" />
        <code>
          <Text>{name}</Text>
        </code>
      </p>
    );
  }
  return <JsonBlock value={block} />;
}
