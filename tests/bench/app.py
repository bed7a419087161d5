"""The app beside a bare Tauri one, and two commands beside `--version`."""

from __future__ import annotations

import re
import statistics
import time
from pathlib import Path

from harness import SERVER, Client, Machine, descendants, medians, private_megabytes
from window import on_a_desktop, opened
from Xlib import X
from Xlib.display import Display

IDLE_SECONDS = 10
# What the app chooses for itself where there is no GPU.
NO_GPU = {"WEBKIT_DISABLE_DMABUF_RENDERER": "1", "GDK_GL": "disable"}
# A strip of the screen that crosses the rows' status icons.
STRIP = (195, 300, 1, 60)


def until_green(machine: Machine, program: str, env: dict[str, str]) -> float:
    """Milliseconds from launch until the screen shows green: a row's icon, or the bare page.

    WebDriver would be no use here, since it looks for a new window only every 100 ms.
    """
    with on_a_desktop(machine, str(machine.target / "release" / program), **env) as (_, name):
        began = time.perf_counter()
        display = Display(name)
        while time.perf_counter() - began < 10:
            pixels = display.screen().root.get_image(*STRIP, X.ZPixmap, 0xFFFFFFFF).data
            if any(green > red + 40 for green, red in zip(pixels[1::4], pixels[2::4], strict=True)):
                took = time.perf_counter() - began
                display.close()
                return took * 1000
            time.sleep(0.003)
    raise TimeoutError(f"{program} showed nothing green")


def wakeups(pids: list[int]) -> dict[Path, int]:
    """How often each thread has left a core, asleep or not."""
    files = [it for pid in pids for it in Path(f"/proc/{pid}/task").glob("*/status")]
    count = re.compile(r"ctxt_switches:\s+(\d+)")
    return {it: sum(map(int, count.findall(it.read_text()))) for it in files}


def idle(machine: Machine, program: str, pid: int) -> tuple[float, int]:
    """The megabytes of the app and its helpers, and how often it and the hub wake."""
    [app] = [it for it in descendants(pid) if Path(f"/proc/{it}/exe").resolve().name == program]
    hubs = [machine.hub_pid()] * (program == "mcp-tray-app")
    # WebKit takes this long to clear up after a window.
    time.sleep(4 * IDLE_SECONDS)
    sleepers = [app, *descendants(app), *hubs]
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
            times.append(machine.timed(machine.program, command))
    took = medians(commands)
    for command in ("list", "log"):
        print(f"`{command}`: {took[command]:.2f} ms ({took[command] / took['--version']:.2f})")

    starts = [("mcp-tray-app", {}), ("examples/bare", {}), ("examples/bare", NO_GPU)]
    rounds = [[until_green(machine, *start) for start in starts] for _ in range(21)]
    # The lower quartile, because with NO_GPU some launches of the bare app stall for 500 ms.
    ours, *others = (statistics.quantiles(times)[0] for times in zip(*rounds, strict=True))
    for name, bare in zip(("bare", "bare with our renderer"), others, strict=True):
        print(f"Window to first rows: {ours:.0f} ms, {name} {bare:.0f} ms ({ours / bare:.2f})")

    apps = {"mcp-tray-app": "find('[role=option]')", "examples/bare": "true"}
    closed = []
    for program, ready in apps.items():
        with opened(machine, program, ready) as (window, _):
            window.close()
            closed.append(idle(machine, Path(program).name, window.driver))
    (ours, woken), (bare, bare_woken) = closed
    print(f"With the window closed: {ours:.1f} MB, bare {bare:.1f} MB ({ours / bare:.2f})")
    print(f"Wake-ups in {IDLE_SECONDS} s: app and hub {woken}, bare {bare_woken}")
    client.close()
