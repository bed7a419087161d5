"""What 100 rules and the argument checks add to the time that `connect` adds to a small call."""

from __future__ import annotations

import json
import random

from harness import SERVER, Client, Machine, medians, varied_text

CALLS = 15_000


def measure(machine: Machine) -> None:
    program, home = machine.program, machine.env["HOME"]
    for name in ("plain", "guarded"):
        machine.run(program, "add", name, "--", *SERVER)
    # The one that matches is the least specific, so every other is tried first.
    globs = [glob for n in range(33) for glob in (f"tool_{n}", f"*_{n}_*", f"e*x{n}?")]
    rules = ", ".join(f'"{glob}" = "deny"' for glob in globs) + ', "*" = "allow"'
    machine.run(program, "set", "servers.guarded.rules", f"{{ {rules} }}")
    machine.run(program, "set", "servers.guarded.check_arguments", "true")
    machine.run(program, "set", "servers.guarded.allowed_folders", json.dumps([home]))
    clients = {name: Client(machine, program, "connect", name) for name in ("plain", "guarded")}
    clients["direct"] = Client(machine, *SERVER)

    arguments = {"text": varied_text(100), "path": f"{home}/notes/plan.md"}
    assert clients["guarded"].call("echo", {"text": 1})[1]["isError"]
    samples: dict[str, list[float]] = {name: [] for name in clients}
    # Call by call: where the scheduler puts a burst of calls matters more than the guard does.
    for _ in range(CALLS):
        for name, client in random.sample(list(clients.items()), len(clients)):
            took, result = client.call("echo", arguments)
            assert result["content"][0]["text"] == arguments["text"]
            samples[name].append(took)
    plain, guarded, direct = medians(samples).values()
    print(f"Added: {plain - direct:.3f} ms plain, {guarded - direct:.3f} ms guarded", end=" ")
    print(f"({(guarded - direct) / (plain - direct):.2f})")
    for client in clients.values():
        client.close()
