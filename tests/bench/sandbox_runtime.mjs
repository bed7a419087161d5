// Runs each line of stdin as a command in sandbox-runtime, and answers with its time and output.
import { execSync } from "node:child_process";
import { createInterface } from "node:readline";

import { SandboxManager } from "@anthropic-ai/sandbox-runtime";

await SandboxManager.initialize({
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: [], allowWrite: ["."], denyWrite: [] },
});
for await (const command of createInterface(process.stdin)) {
  const began = performance.now();
  const printed = execSync(await SandboxManager.wrapWithSandbox(command), { encoding: "utf8" });
  console.log(JSON.stringify([performance.now() - began, printed]));
}
await SandboxManager.reset();
