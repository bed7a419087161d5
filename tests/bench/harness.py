"""A scratch home folder, and a client that times calls."""

from __future__ import annotations

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SERVER = [sys.executable, str(Path(__file__).parent.parent / "fixtures/server.py")]


@dataclass
class Machine:
    target: Path
    env: dict[str, str]

    @property
    def program(self) -> str:
        return str(self.target / "release/mcp-tray")

    def run(self, *command: str) -> str:
        done = subprocess.run(command, env=self.env, check=True, capture_output=True, text=True)
        return done.stdout


@contextmanager
def scratch_machine(target: Path) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory() as home:
        machine = Machine(target, {"HOME": home, "PATH": f"{target}/venv/bin:{os.environ['PATH']}"})
        try:
            yield machine
        finally:
            machine.run(machine.program, "hub", "stop")


class Client:
    def __init__(self, machine: Machine, *command: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, env=machine.env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        self.last_id = 0
        info = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}
        self.request("initialize", hello)
        self.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        self.request("tools/list", {})

    def write(self, line: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> tuple[float, Any]:
        """Milliseconds from the first byte out to the last byte back, and the result."""
        assert self.process.stdout
        self.last_id += 1
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        line = json.dumps(message).encode() + b"\n"
        began = time.perf_counter()
        self.write(line)
        while True:
            answer = self.process.stdout.readline()
            took = (time.perf_counter() - began) * 1000
            reply = json.loads(answer)
            if reply.get("id") == self.last_id:
                return took, reply["result"]

    def call(self, tool: str, arguments: dict[str, Any]) -> tuple[float, Any]:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def close(self) -> None:
        self.process.communicate(timeout=10)


def varied_text(size: int) -> str:
    """Python source from the standard library: quotes, newlines and words, as tools return."""
    files = sorted(Path(json.__file__).parent.parent.glob("*.py"))
    random.Random(size).shuffle(files)
    return "".join(file.read_text() for file in files).encode("ascii", "ignore").decode()[:size]


def medians(samples: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(times) for name, times in samples.items()}


def private_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss_Anon:")) / 1024
