"""How the window fares at 1,000 calls a second, and with large results."""

from __future__ import annotations

import json
import time

from harness import SERVER, Client, Machine, varied_text
from window import opened

CALLS = 15_000
# Notes the time between frames, and how old the newest row is at each.
WATCH = """
window.seen = { gaps: [], lags: [] };
(async () => {
  for (let last = Date.now(); ; last = Date.now()) {
    await frame();
    seen.gaps.push(Date.now() - last);
    const sent = /at (\\d{13})/.exec(find("[role=option]:last-child")?.textContent);
    if (sent) seen.lags.push(Date.now() - sent[1]);
  }
})();
"""
OPEN_NEWEST = """
await until(() => find("[role=option]:last-child").textContent.includes(NAME));
seen.gaps = [];
find("[role=option]:last-child").click();
const took = await until(() => find("[aria-label=Arguments]")?.textContent.includes(NAME));
await frame();
return [took, Math.max(...seen.gaps)];
"""


def measure(machine: Machine) -> None:
    machine.run(machine.program, "add", "fx", "--", *SERVER)
    client = Client(machine, machine.program, "connect", "fx")
    client.call("echo", {"text": "first"})
    with opened(machine) as (window, _):
        window.run(WATCH)
        began = time.perf_counter()
        for number in range(CALLS):
            time.sleep(max(0, began + number / 1000 - time.perf_counter()))
            client.call("echo", {"text": f"at {time.time() * 1000:.0f}"})
        rate, seen = CALLS / (time.perf_counter() - began), window.run("return seen")
        window.run(f"await until(() => find('[aria-setsize=\"{CALLS + 1}\"]'))")
        print(f"{rate:.0f} calls a second, and all {CALLS:,} are listed.")
        for name, key in (("Age of the newest row", "lags"), ("Time between frames", "gaps")):
            times = sorted(seen[key])
            print(f"{name}: median {times[len(times) // 2]} ms, at most {times[-1]} ms")

        rows = [{"id": number, "name": f"row {number}"} for number in range(180_000)]
        text = varied_text(1_000_000)
        for name, result in (
            ("10 MB of text", text * 10),
            ("7 MB of text", text * 7),
            ("7 MB of JSON", json.dumps(rows)),
        ):
            client.call("echo", {"name": name, "text": result})
            took, gap = window.run(f"const NAME = '{name}'; {OPEN_NEWEST}")
            print(f"{name} each way: shown in {took:.0f} ms, longest frame {gap} ms")
    client.close()
