import "./payload.css";

import { File } from "lucide-react";
import { memo, type ReactElement } from "react";

import { bytes } from "../components/format";
import { Notice } from "../components/Notice";
import { Found } from "../components/Text";
import { t } from "../language";
import { Code } from "./Code";
import { Json } from "./json";
import { Tree } from "./Tree";

/** Not SVG, which is a document and not a picture. */
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** With more parts than this, a payload reads better as a tree. */
const MOST_PARTS = 30;
/** What the log keeps in place of a payload that is past its limit. */
export const CUT = "mcp-tray/cut";

/** Each argument by its name. Long text gets a block, highlighted if it is code. */
export const Arguments = memo(function Arguments({ value }: { value: Json }): ReactElement {
  if (value.at(CUT)) return <Cut value={value} />;
  if (!value.isObject || value.entries.length > MOST_PARTS) return <Tree value={value} />;
  if (value.entries.length === 0) return <p className="muted">{t("None.")}</p>;
  const language = value.at("language")?.string;
  const fields = value.entries.map(([name, field]) => {
    const text = field.string ?? field.text;
    return {
      name,
      field,
      text,
      isBlock: name === "code" || text.length > 60 || text.includes("\n"),
    };
  });
  // A path must not lie out of sight below a long text.
  fields.sort((a, b) => Number(a.isBlock) - Number(b.isBlock));
  return (
    <dl className="fields">
      {fields.map(({ name, field, text, isBlock }, index) => {
        return (
          <div key={index} className={isBlock ? "block" : undefined}>
            <dt>
              <Found>{name.slice(0, 400)}</Found>
            </dt>
            <dd>
              {!isBlock ? (
                <code>
                  <Found>{text.trim() ? text : field.text}</Found>
                </code>
              ) : field.entries.length > 0 ? (
                <Tree value={field} />
              ) : (
                <Code text={text} language={name === "code" ? language : undefined} />
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
});

/** A tool's, prompt's or resource's content as the model got it; any other result as a tree. */
export const Result = memo(function Result({ value }: { value: Json }): ReactElement {
  if (value.at(CUT)) return <Cut value={value} />;
  const content =
    (value.at("content") ?? value.at("contents") ?? value.at("messages"))?.items ?? [];
  if (content.length === 0 || content.length > MOST_PARTS) return <Tree value={value} />;
  return (
    <div className="stack">
      {content.map((block, index) => (
        <Block key={index} block={block} />
      ))}
    </div>
  );
});

function Cut({ value }: { value: Json }): ReactElement {
  return (
    <div className="stack">
      <Notice>
        {t("This was {size}, so the log keeps only its start and its hash.", {
          size: bytes(Number(value.at(CUT, "bytes")?.text)),
        })}
      </Notice>
      <Code text={value.at(CUT, "start")?.string ?? value.text} />
    </div>
  );
}

function Block({ block }: { block: Json }): ReactElement {
  const [role, content] = [block.at("role")?.string, block.at("content")];
  if (role && content && !content.at("role")) {
    return (
      <div>
        <span className="tag">
          <Found>{role.slice(0, 40)}</Found>
        </span>
        <Block block={content} />
      </div>
    );
  }
  // A resource's contents have no type.
  const [type, text, blob, data = blob, mimeType = "", name, uri] =
    "type text blob data mimeType name uri".split(" ").map((key) => block.at(key)?.string);
  if ((type ?? "text") === "text" && text !== undefined) {
    const json = Json.within(text);
    return json ? <Tree value={json} /> : <Code text={text} />;
  }
  if ((type ?? "image") === "image" && data && PICTURES.includes(mimeType)) {
    const source = `data:${mimeType};base64,${data}`;
    return <img className="picture" alt={t("A picture in the result")} src={source} />;
  }
  if (type === "resource_link" && name && uri) {
    return (
      <p className="row" title={uri}>
        <File aria-label={t("Link to")} />
        <code>
          <Found>{name.slice(0, 400)}</Found>
        </code>
      </p>
    );
  }
  return <Tree value={block} />;
}
