"""The time that `connect` adds to a call, beside mcpd's, over a direct call to an echo server."""

from __future__ import annotations

import json
import signal
import time
from functools import partial
from typing import Any

from harness import ROUNDS, SERVER, Client, Machine, compare, medians

SIZES = [(100, 300), (32_000, 60), (1_000_000, 8)]


class Mcpd(Client):
    """It sometimes stops answering, and is then replaced."""

    def __init__(self, machine: Machine, *command: str) -> None:
        self.restart = partial(super().__init__, machine, *command)
        self.restart()

    def call(self, tool: str, arguments: dict[str, Any]) -> tuple[float, Any]:
        # A signal, since a thread to watch each call would slow it.
        usual = signal.signal(signal.SIGALRM, lambda *_: self.process.kill())
        left = signal.alarm(2)
        try:
            return super().call("use_tool", {"tool_name": f"fx__{tool}", "arguments": arguments})
        except json.JSONDecodeError:
            pass
        finally:
            signal.signal(signal.SIGALRM, usual)
            signal.alarm(left)
        self.restart()
        return self.call(tool, arguments)


def measure(machine: Machine) -> None:
    mcpd = str(machine.target / "peers/bin/mcpd")
    machine.run(mcpd, "register", "fx", *SERVER)
    machine.run(machine.program, "add", "fx", "--", *SERVER)
    commands = {"direct": SERVER, "ours": [machine.program, "connect", "fx"]}
    clients = [Client(machine, *it) for it in commands.values()] + [Mcpd(machine, mcpd, "serve")]
    compare(clients[0], clients[1], ("mcpd", clients[2]), SIZES)
    logged = machine.run(machine.program, "log", "tool:echo outcome:ok", "--limit", "0")
    assert logged.count("\n") == ROUNDS * sum(calls for _, calls in SIZES)
    for client in clients:
        client.close()

    launches: dict[str, list[float]] = {"direct": [], "ours": []}
    for _ in range(21):
        for name, times in launches.items():
            began = time.perf_counter()
            client = Client(machine, *commands[name])
            client.call("echo", {"text": "first"})
            times.append((time.perf_counter() - began) * 1000)
            client.close()
    direct, ours = medians(launches).values()
    print(f"\nLaunch to first result: {ours:.1f} ms, direct {direct:.1f} ms ({ours / direct:.2f})")
