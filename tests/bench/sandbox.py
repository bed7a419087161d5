"""A whole `execute_code` call through `connect`, beside a fresh interpreter and sandbox-runtime."""

from __future__ import annotations

import json
import subprocess
import time
from pathlib import Path

from harness import BENCH, Client, Machine, descendants, medians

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


def workers_megabytes(machine: Machine) -> float:
    """Their share of all the memory that they map, files included."""
    [server] = json.loads(machine.run(machine.program, "list", "--json"))[0]["pids"]
    texts = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in descendants(server)]
    return sum(int(text.split("Pss:")[1].split()[0]) for text in texts) / 1024


def measure(machine: Machine) -> None:
    programs, script = interpreters(machine), Path(machine.env["HOME"]) / "script"
    pipe, command = subprocess.PIPE, ["node", str(BENCH / "sandbox_runtime.mjs")]
    peer = subprocess.Popen(command, env=machine.env, cwd=script.parent, stdin=pipe, stdout=pipe)
    assert peer.stdin and peer.stdout
    print("| Program | mini-cc, ms | Fresh | Times | sandbox-runtime | Times | Idle worker, MB |")
    print("|---|---|---|---|---|---|---|")
    for name, language, template, pause in CASES:
        client = Client(machine, machine.program, "connect", "mini-cc")
        client.call("execute_code", {"language": language, "code": template.format(n=0)})
        samples: dict[str, list[float]] = {"fresh": [], "peer": [], "ours": []}
        for batch in range(3):
            codes = [template.format(n=batch * CALLS + n) for n in range(CALLS)]
            printed = []
            for code in codes:
                time.sleep(pause)
                script.write_text(code)
                began = time.perf_counter()
                printed.append(machine.run(programs[language], str(script)))
                samples["fresh"].append((time.perf_counter() - began) * 1000)
                time.sleep(pause)
                peer.stdin.write(f"{programs[language]} {script}\n".encode())
                peer.stdin.flush()
                took, theirs = json.loads(peer.stdout.readline())
                assert theirs == printed[-1]
                samples["peer"].append(took)
            for code, expected in zip(codes, printed):
                time.sleep(pause)
                took, result = client.call("execute_code", {"language": language, "code": code})
                assert result["structuredContent"]["stdout"] == expected, result
                samples["ours"].append(took)
        time.sleep(0.5)
        *others, ours = medians(samples).values()
        cells = " | ".join(f"{other:.1f} | {other / ours:.1f}" for other in others)
        memory = workers_megabytes(machine)
        print(f"| {name} | {ours:.2f} | {cells} | {memory:.0f} |")
        client.close()
    peer.communicate()
