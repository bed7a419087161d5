"""The time that `connect` adds to a call, beside mcpd's, over a direct call to an echo server."""

from __future__ import annotations

import json
import time

from harness import SERVER, Client, Machine, medians, private_megabytes, varied_text

ROUNDS = 10
# Bytes of text, and calls in each round.
SIZES = [(100, 300), (32_000, 60), (1_000_000, 8)]


def measure(machine: Machine) -> None:
    mcpd = str(machine.target / "peers/bin/mcpd")
    machine.run(mcpd, "register", "fx", *SERVER)
    machine.run(machine.program, "add", "fx", "--", *SERVER)
    commands = {
        "direct": SERVER,
        "ours": [machine.program, "connect", "fx"],
        "mcpd": [mcpd, "serve"],
    }
    clients = {name: Client(machine, *command) for name, command in commands.items()}

    print("| Text | Direct call, ms | MCP Tray adds | mcpd adds | Ratio |\n|---|---|---|---|---|")
    for size, calls in SIZES:
        arguments = {"text": varied_text(size)}
        wrapped = {"tool_name": "fx__echo", "arguments": arguments}
        samples: dict[str, list[float]] = {name: [] for name in clients}
        for _ in range(ROUNDS):
            for name, client in clients.items():
                for _ in range(calls):
                    took, result = (
                        client.call("use_tool", wrapped)
                        if name == "mcpd"
                        else client.call("echo", arguments)
                    )
                    assert result["content"][0]["text"] == arguments["text"]
                    samples[name].append(took)
                # What one contender writes behind must not be charged to the next.
                time.sleep(0.1)
        median = medians(samples)
        ours, theirs = (median[name] - median["direct"] for name in ("ours", "mcpd"))
        cells = f"{median['direct']:.3f} | {ours:.3f} | {theirs:.3f} | {ours / theirs:.2f}"
        print(f"| {size:,} B | {cells} |")

    logged = machine.run(machine.program, "log", "tool:echo outcome:ok", "--limit", "0")
    assert logged.count("\n") == ROUNDS * sum(calls for _, calls in SIZES)
    hub = json.loads(machine.run(machine.program, "hub", "status", "--json"))["pid"]
    print(f"\nPrivate memory afterwards: hub {private_megabytes(hub):.1f} MB,", end=" ")
    print(f"connect {private_megabytes(clients['ours'].process.pid):.1f} MB")
    for client in clients.values():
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
    print(f"Launch to first result: {ours:.1f} ms, direct {direct:.1f} ms ({ours / direct:.2f})")
