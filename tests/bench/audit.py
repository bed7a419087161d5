"""Queries of a log with a million calls, against one with 10,000 and against grep."""

from __future__ import annotations

import os
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from harness import Machine, scratch_machine, varied_text
from window import opened

SIZES = (10_000, 1_000_000)
ROUNDS = 11
FILTERS = [
    "outcome:error",
    "server:github tool:read_issue client:codex",
    "server:github tool:read_file",
    "slower:2s",
    "since:40d until:30d is:failed",
    "import",
]
OVERVIEWS = ["", "since:7d", "since:30d"]
# examples/fill.rs puts these in three calls each. The last two are in none.
RARE = ["zeppelin", "/srv/q3/payroll.xlsx", "报销", "9f3c1e7a", "marmalade", "kiwis"]

FILTER_IN_WINDOW = """
const input = find("[aria-label='Filter calls']");
Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(input, "is:failed ");
input.dispatchEvent(new Event("input", { bubbles: true }));
return until(() => /^([\\d,]+) calls, \\1 failed/.test(find(".timeline").innerText));
"""
OVERVIEW_IN_WINDOW = "press('Overview'); return until(() => find('.figures'));"


def fill(machine: Machine, calls: int) -> Path:
    log = Path(machine.env["HOME"], ".mcp-tray/audit.db")
    log.parent.mkdir()
    command = [str(machine.target / "release/examples/fill"), str(log), str(calls)]
    subprocess.run(command, input=varied_text(4_000_000).encode(), check=True)
    machine.run(machine.program, "hub", "start")
    return log


def export(machine: Machine) -> Path:
    file = Path(machine.env["HOME"], "calls.jsonl")
    took = machine.timed(machine.program, "export", "--format", "jsonl", "--output", str(file))
    print(f"Export: {file.stat().st_size / 1e6:,.0f} MB in {took / 1000:.1f} s,", end=" ")
    print(f"with the hub's peak at {machine.hub_peak():.1f} MB")
    return file


def compare_sizes(machines: list[Machine]) -> None:
    commands = [["log", query] for query in FILTERS] + [["overview", it] for it in OVERVIEWS]
    samples: dict[str, list[list[float]]] = defaultdict(lambda: [[], []])
    for round in range(ROUNDS):
        for index, machine in enumerate(machines):
            for command in commands:
                name = f"`{' '.join(command).strip()}`"
                samples[name][index].append(machine.timed(machine.program, *command))
            if round % 2 == 0:
                with opened(machine) as (window, took):
                    samples["Opening the window"][index].append(took)
                    samples["A filter in the window"][index].append(window.run(FILTER_IN_WINDOW))
                    samples["The Overview view"][index].append(window.run(OVERVIEW_IN_WINDOW))
    print("\n| | 10,000 calls, ms | 1,000,000 calls, ms | Ratio |\n|---|---|---|---|")
    for name, times in samples.items():
        small, large = map(statistics.median, times)
        print(f"| {name} | {small:.1f} | {large:.1f} | {large / small:.2f} |")


def compare_with_grep(machine: Machine, lines: Path) -> None:
    print("\n| Word | `log`, ms | `grep -F`, ms | Times faster |\n|---|---|---|---|")
    for word in RARE:
        commands = [(machine.program, "log", word, "--json"), ("grep", "-F", word, str(lines))]
        ours, theirs = (subprocess.run(it, env=machine.env, capture_output=True) for it in commands)
        assert ours.stdout == theirs.stdout
        rounds = [[machine.timed(*command) for command in commands] for _ in range(5)]
        log, grep = map(statistics.median, zip(*rounds))
        print(f"| `{word}` | {log:.1f} | {grep:.0f} | {grep / log:.0f} |")


def measure(large: Machine) -> None:
    with scratch_machine(large.target) as small:
        for machine, calls in zip((small, large), SIZES):
            print(f"{calls:,} calls: {fill(machine, calls).stat().st_size / 1e6:,.0f} MB")
            lines = export(machine)
        os.sync()
        compare_sizes([small, large])
    compare_with_grep(large, lines)
    print(f"\n`verify`: {large.timed(large.program, 'verify') / 1000:.1f} s")
