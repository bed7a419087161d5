import { Json } from "../payload/json";

/** A tool call's arguments, or any other request's params. */
export function argumentsOf(method: string, request: string): Json {
  const path = method === "tools/call" ? ["params", "arguments"] : ["params"];
  return new Json(request).at(...path) ?? new Json("{}");
}
