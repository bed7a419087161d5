"""A whole `execute_code` call through `connect`, beside a fresh interpreter with no sandbox."""

from __future__ import annotations

import json
import time
from pathlib import Path

from harness import Client, Machine, medians

CALLS = 7
PANDAS = """import pandas as pd
sales = pd.DataFrame({{"region": list("nsew") * 50, "units": range({n}, {n} + 200)}})
print(sales.pivot_table(index="region", values="units", aggfunc="mean"))"""
# Name, language, program, and seconds between calls.
CASES = [
    ("Python print", "python", "print({n})", 0.3),
    ("Node print", "javascript", "console.log({n})", 0.3),
    ("pandas pivot table", "python", PANDAS, 0.3),
    ("Python print, back to back", "python", "print({n})", 0),
]


def interpreters(machine: Machine) -> dict[str, str]:
    """The programs themselves, so that no shim slows the baseline."""
    return {
        "python": machine.run("python3", "-c", "import sys; print(sys.executable)").strip(),
        "javascript": machine.run("node", "-p", "process.execPath").strip(),
    }


def descendants(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for listing in lists for child in listing.read_text().split()]
    return children + [deeper for child in children for deeper in descendants(child)]


def workers_megabytes(machine: Machine) -> float:
    """Their share of all the memory that they map, files included."""
    [server] = json.loads(machine.run(machine.program, "list", "--json"))[0]["pids"]
    texts = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in descendants(server)]
    return sum(int(text.split("Pss:")[1].split()[0]) for text in texts) / 1024


def measure(machine: Machine) -> None:
    programs, script = interpreters(machine), Path(machine.env["HOME"]) / "script"
    print("| Program | Fresh, ms | mini-cc, ms | Times faster | Idle worker, MB |")
    print("|---|---|---|---|---|")
    for name, language, template, pause in CASES:
        client = Client(machine, machine.program, "connect", "mini-cc")
        client.call("execute_code", {"language": language, "code": template.format(n=0)})
        samples: dict[str, list[float]] = {"fresh": [], "ours": []}
        for batch in range(3):
            codes = [template.format(n=batch * CALLS + n) for n in range(CALLS)]
            printed = []
            for code in codes:
                time.sleep(pause)
                script.write_text(code)
                began = time.perf_counter()
                printed.append(machine.run(programs[language], str(script)))
                samples["fresh"].append((time.perf_counter() - began) * 1000)
            for code, expected in zip(codes, printed):
                time.sleep(pause)
                took, result = client.call("execute_code", {"language": language, "code": code})
                assert result["structuredContent"]["stdout"] == expected, result
                samples["ours"].append(took)
        time.sleep(0.5)
        fresh, ours = medians(samples).values()
        memory = workers_megabytes(machine)
        print(f"| {name} | {fresh:.1f} | {ours:.2f} | {fresh / ours:.1f} | {memory:.0f} |")
        client.close()
