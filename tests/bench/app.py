"""The app beside a bare Tauri one, and two commands beside `--version`."""

from __future__ import annotations

import re
import subprocess
import time
from pathlib import Path

from harness import SERVER, Client, Machine, descendants, medians, private_megabytes
from window import opened

IDLE_SECONDS = 10


def wakeups(pids: list[int]) -> dict[Path, int]:
    """How often each thread has left a core, asleep or not."""
    files = [it for pid in pids for it in Path(f"/proc/{pid}/task").glob("*/status")]
    count = re.compile(r"ctxt_switches:\s+(\d+)")
    return {it: sum(map(int, count.findall(it.read_text()))) for it in files}


def idle(machine: Machine, program: str, pid: int) -> tuple[float, int]:
    """The megabytes of the app and its helpers, and how often it and the hub wake."""
    [app] = [it for it in descendants(pid) if Path(f"/proc/{it}/exe").resolve().name == program]
    time.sleep(2 * IDLE_SECONDS)
    sleepers = [app, *descendants(app)] + [machine.hub_pid()] * (program == "mcp-tray-app")
    before = wakeups(sleepers)
    time.sleep(IDLE_SECONDS)
    woken = sum(count - before.get(thread, 0) for thread, count in wakeups(sleepers).items())
    return sum(map(private_megabytes, [app, *descendants(app)])), woken


def measure(machine: Machine) -> None:
    machine.run(machine.program, "add", "fx", "--", *SERVER)
    client = Client(machine, machine.program, "connect", "fx")
    for number in range(2000):
        client.call("echo", {"text": f"call {number}"})

    commands: dict[str, list[float]] = {"--version": [], "list": [], "log": []}
    for _ in range(101):
        for command, times in commands.items():
            began = time.perf_counter()
            subprocess.run([machine.program, command], env=machine.env, capture_output=True)
            times.append((time.perf_counter() - began) * 1000)
    took = medians(commands)
    for command in ("list", "log"):
        print(f"`{command}`: {took[command]:.2f} ms ({took[command] / took['--version']:.2f})")

    apps = {"mcp-tray-app": "find('[role=option]')", "examples/bare": "true"}
    launches: dict[str, list[float]] = {program: [] for program in apps}
    for _ in range(7):
        for program, ready in apps.items():
            with opened(machine, program, ready) as (_, milliseconds):
                launches[program].append(milliseconds)
    ours, bare = medians(launches).values()
    print(f"Window to first rows: {ours:.0f} ms, bare {bare:.0f} ms ({ours / bare:.2f})")

    closed = []
    for program, ready in apps.items():
        with opened(machine, program, ready) as (window, _):
            window.close()
            closed.append(idle(machine, Path(program).name, window.driver))
    (ours, woken), (bare, bare_woken) = closed
    print(f"With the window closed: {ours:.1f} MB, bare {bare:.1f} MB ({ours / bare:.2f})")
    print(f"Wake-ups in {IDLE_SECONDS} s: app and hub {woken}, bare {bare_woken}")
    client.close()
