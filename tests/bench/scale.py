"""Each feature at its usual size and at ten times that. A ratio above 10 grows too fast."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import SERVER, Client, Machine, scratch_machine, timed
from window import opened

Timings = Iterator[tuple[str, float]]
FILES = {"cursor": ".cursor/mcp.json", "claude-code": ".claude.json"}
MANY_TOOLS = """
import json, sys
fields = {f"field_{n}": {"type": "string", "description": "What it is for."} for n in range(5)}
schema = {"type": "object", "properties": fields}
tools = [{"name": f"tool_{n}", "inputSchema": schema} for n in range(int(sys.argv[1]))]
for request in map(json.loads, sys.stdin):
    result = {"tools": tools} if request["method"] == "tools/list" else request.get("params", {})
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
PICK = """
await until(() => find("select option:nth-child(2)"));
find("select").value = "many";
find("select").dispatchEvent(new Event("change", { bubbles: true }));
"""


def commands(machine: Machine, *lines: str) -> Timings:
    for line in lines:
        words = line.split()
        yield f"`{line}`", timed(lambda: machine.run(machine.program, *words))  # noqa: B023


def views(machine: Machine, *wanted: tuple[str, str, str]) -> Timings:
    """Each is a view, a script to run once it is pressed, and a text to wait for."""
    with opened(machine, ready="find('nav')") as (window, _):
        for view, script, text in wanted:
            shown = f"find('main').textContent.includes('{text}')"
            begin = f"const began = performance.now(); press('{view}');"
            yield view, window.run(f"{begin} {script}; return until(() => {shown}, began)")


def write_file(machine: Machine, client: str, content: object) -> None:
    file = Path(machine.env["HOME"]) / FILES[client]
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content, indent=2))


def servers(machine: Machine, count: int) -> Timings:
    entries = {f"s{n:03}": {"command": SERVER[0], "args": SERVER[1:]} for n in range(count)}
    write_file(machine, "cursor", {"mcpServers": entries})
    yield from commands(machine, "install cursor --yes", "list", "clients", "rename s001 other")
    yield from commands(machine, "doctor")
    last = f"s{count - 1:03}"
    yield from views(machine, ("Servers", "", last), ("Clients", "", "Its servers"))
    yield from commands(machine, "uninstall cursor --yes")


def tools(machine: Machine, count: int) -> Timings:
    command = [sys.executable, "-c", MANY_TOOLS, str(count)]
    machine.run(machine.program, "add", "many", "--", *command)
    for name in ("First `tools/list`", "Next `tools/list`"):
        yield name, timed(lambda: Client(machine, machine.program, "connect", "many").close())
    yield from commands(machine, "rule many tool_1* ask", "review many", "doctor many")
    yield from views(machine, ("Guard rails", PICK, "tool_0"), ("Inspector", PICK, "tool_0"))


def client_file(client: str, machine: Machine, megabytes: int) -> Timings:
    history = [{"text": f"prompt {n} " * 6, "pasted": {}} for n in range(megabytes * 8000)]
    write_file(machine, client, {"history": history, "mcpServers": {}})
    yield from commands(machine, f"install {client} --yes", "clients")
    yield from views(machine, ("Clients", "", "Its servers"))
    yield from commands(machine, f"uninstall {client} --yes")
    yield "The hub's peak, in MB", machine.hub_peak()


def working_folder(machine: Machine, count: int) -> Timings:
    folder = Path(machine.env["HOME"]) / "mcp-tray-workspace"
    for number in range(count):
        (folder / f"{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number // 100}/{number}.txt").write_text("text")
    client = Client(machine, machine.program, "connect", "mini-cc")
    code, uri = {"language": "python", "code": "print(1)"}, {"uri": "file:///current_directory"}
    yield "First `execute_code`", client.call("execute_code", code)[0]
    yield "Next `execute_code`", client.call("execute_code", code)[0]
    yield "`resources/read`", client.request("resources/read", uri)[0]
    yield "`resources/subscribe`", client.request("resources/subscribe", uri)[0]
    client.close()


CASES: list[tuple[str, Callable[[Machine, int], Timings], int]] = [
    ("20 and 200 servers", servers, 20),
    ("500 and 5,000 tools", tools, 500),
    ("Claude Code's file at 5 and 50 MB", partial(client_file, "claude-code"), 5),
    ("Another client's", partial(client_file, "cursor"), 5),
    ("10,000 and 100,000 files", working_folder, 10_000),
]


def measure(machine: Machine) -> None:
    print("| With | Step | Usual, ms | Ten times, ms | Ratio |\n|---|---|---|---|---|")
    for title, case, size in CASES:
        results = []
        for factor in (1, 10):
            with scratch_machine(machine.target) as fresh:
                fresh.run(fresh.program, "hub", "start")
                results.append(list(case(fresh, size * factor)))
        for (step, usual), (_, large) in zip(*results):
            print(f"| {title} | {step} | {usual:.0f} | {large:.0f} | {large / usual:.1f} |")
            title = ""
