"""Calls a second on 16 connections beside mcpd's, and the memory that is left afterwards."""

from __future__ import annotations

import json
import os
import selectors
import sqlite3
import time
from collections import Counter
from contextlib import closing

from harness import SERVER, Client, Machine, private_megabytes, varied_text

CONNECTIONS = 16
SECONDS = 10


def drive(clients: list[Client], calls: list[dict[str, object]]) -> list[float]:
    """Keeps one call in flight on each connection, and gives the time of each answer."""
    lines = [json.dumps({"method": "tools/call", "params": call})[1:].encode() for call in calls]
    selector, end = selectors.DefaultSelector(), time.perf_counter() + SECONDS
    answered: list[float] = []

    def send(client: Client) -> None:
        client.last_id += 1
        line = lines[len(answered) % len(lines)]
        client.write(b'{"jsonrpc":"2.0","id":%d,%s\n' % (client.last_id, line))

    for client in clients:
        assert client.process.stdout
        selector.register(client.process.stdout, selectors.EVENT_READ, client)
        send(client)
    while selector.get_map() and time.perf_counter() < end + 2:
        for key, _ in selector.select(timeout=1):
            reply = os.read(key.fd, 65536)
            if b'"id"' not in reply:
                continue
            assert b'"result"' in reply, reply
            answered.append(time.perf_counter())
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
    for client in theirs:
        # Its notice that the tools have changed comes first.
        client.request("tools/list", {})
    peer_times = drive(theirs, [{"name": "use_tool", "arguments": it} for it in wrapped])
    # Its connections stop answering one by one, so it is credited with its best quarter second.
    peer = 4 * max(Counter(int(4 * it) for it in peer_times).values())
    answered = len(drive(ours, [{"name": "echo", "arguments": it} for it in arguments]))
    time.sleep(10)
    behind, mine = unindexed(machine), answered / SECONDS
    [figures] = json.loads(machine.run(machine.program, "overview", "--json"))["tools"]
    assert figures["calls"] == answered
    print(f"Calls a second: {mine:,.0f}, mcpd at its best {peer:,} ({mine / peer:.2f})")
    print(f"Calls outside the search index 10 s later: {behind:,} of {answered:,}")

    for client in theirs + ours[10:]:
        client.process.terminate()
    for client in ours[:10]:
        for size in (1_000_000, 4_000_000):
            client.call("echo", {"text": varied_text(size)})
    time.sleep(10)
    connect = max(private_megabytes(client.process.pid) for client in ours[:10])
    print("Private memory with 10 idle connections, after all that and 4 MB on each:", end=" ")
    print(f"hub {private_megabytes(machine.hub_pid()):.1f} MB, connect {connect:.1f} MB")
    for client in ours[:10]:
        client.close()
