import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { afterEach, expect, test, vi } from "vitest";

import type { Code } from "../hub/types";

async function load(tag?: string): Promise<typeof import(".") & typeof import("./errors")> {
  vi.stubGlobal("LANGUAGE", tag);
  vi.resetModules();
  return { ...(await import(".")), ...(await import("./errors")) };
}

afterEach(() => void vi.unstubAllGlobals());

test("without a language, the text is English", async () => {
  const { counted, fromHub, headline, listed } = await load();
  const tools = (count: number): string =>
    counted(count, "It has 1 tool.", "It has {count} tools.");
  expect([0, 1, 2].map(tools)).toEqual(["It has 0 tools.", "It has 1 tool.", "It has 2 tools."]);
  expect(listed(["a", "b"])).toBe("a, b");
  expect(fromHub("It has no command.")).toBe("It has no command.");
  expect(headline("hub_lost")).toBeUndefined();
});

test("a value stays as it is", async () => {
  const { t } = await load();
  expect(t("{server} in {client}", { server: "{client}", client: "$&" })).toBe("{client} in $&");
});

test("Chinese puts elements in its own order", async () => {
  const { rich } = await load("zh-CN");
  const values = { client: "Zed", tool: createElement("b", null, "{server}"), server: "files" };
  expect(renderToStaticMarkup(rich("{client} wants to call {tool} on {server}", values))).toBe(
    "Zed 请求调用 files 的 <b>{server}</b>",
  );
});

test("what the hub sends is translated only if it is known", async () => {
  const { fromHub, headline } = await load("zh-CN");
  expect(fromHub("It has no command.")).toBe("它没有命令。");
  expect(fromHub("constructor")).toBe("constructor");
  expect(headline("sign_in_failed")).toBe("登录失败。");
  expect(headline("constructor" as Code)).toBeUndefined();
});
