"""Calls a second on 16 connections beside mcpd's, and the memory that is left afterwards."""

from __future__ import annotations

import json
import selectors
import sqlite3
import time
from contextlib import closing

from harness import SERVER, Client, Machine, private_megabytes, varied_text

CONNECTIONS = 16
SECONDS = 10
ROUNDS = 2


def drive(clients: list[Client], calls: list[dict[str, object]]) -> int:
    """Keeps one call in flight on each connection, and gives how many were answered."""
    lines = [json.dumps({"method": "tools/call", "params": call})[1:].encode() for call in calls]
    selector, answered, end = selectors.DefaultSelector(), 0, time.perf_counter() + SECONDS

    def send(client: Client) -> None:
        client.last_id += 1
        line = lines[answered % len(lines)]
        client.write(b'{"jsonrpc":"2.0","id":%d,%s\n' % (client.last_id, line))

    for client in clients:
        assert client.process.stdout
        selector.register(client.process.stdout, selectors.EVENT_READ, client)
        send(client)
    while selector.get_map():
        for key, _ in selector.select():
            assert b'"result"' in key.data.process.stdout.readline()
            answered += 1
            if time.perf_counter() < end:
                send(key.data)
            else:
                selector.unregister(key.fileobj)
    return answered


def unindexed(machine: Machine) -> int:
    with closing(sqlite3.connect(f"{machine.env['HOME']}/.mcp-tray/audit.db")) as db:
        indexed = "SELECT coalesce(max(last), 0) FROM search_units"
        return int(db.execute(f"SELECT count(*) FROM calls WHERE id > ({indexed})").fetchone()[0])


def measure(machine: Machine) -> None:
    mcpd = str(machine.target / "peers/bin/mcpd")
    machine.run(mcpd, "register", "fx", *SERVER)
    machine.run(machine.program, "add", "fx", "--", *SERVER)
    ours = [Client(machine, machine.program, "connect", "fx") for _ in range(CONNECTIONS)]
    theirs = [Client(machine, mcpd, "serve") for _ in range(CONNECTIONS)]
    text = varied_text(100_000)
    arguments = [{"text": text[at : at + 100]} for at in range(0, len(text), 100)]
    wrapped = [{"tool_name": "fx__echo", "arguments": it} for it in arguments]
    answered, behind = [0, 0], 0
    for _ in range(ROUNDS):
        answered[1] += drive(theirs, [{"name": "use_tool", "arguments": it} for it in wrapped])
        answered[0] += drive(ours, [{"name": "echo", "arguments": it} for it in arguments])
        time.sleep(10)
        behind = max(behind, unindexed(machine))
    [figures] = json.loads(machine.run(machine.program, "overview", "--json"))["tools"]
    assert figures["calls"] == answered[0]
    mine, peer = (count / ROUNDS / SECONDS for count in answered)
    print(f"Calls a second: {mine:,.0f}, mcpd {peer:,.0f} ({mine / peer:.2f})")
    print(f"Calls outside the search index 10 s later: {behind:,} of {answered[0]:,}")

    for client in theirs + ours[10:]:
        client.close()
    for client in ours[:10]:
        for size in (1_000_000, 4_000_000):
            client.call("echo", {"text": varied_text(size)})
    time.sleep(10)
    connect = max(private_megabytes(client.process.pid) for client in ours[:10])
    print("Private memory with 10 idle connections, after all that and 4 MB on each:", end=" ")
    print(f"hub {private_megabytes(machine.hub_pid()):.1f} MB, connect {connect:.1f} MB")
    for client in ours[:10]:
        client.close()
