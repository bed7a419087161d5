"""The time that the HTTP endpoint and the bridge to a remote server add, beside supergateway's."""

from __future__ import annotations

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

from harness import BENCH, SERVER, Caller, Client, Machine, compare, free_port, wait_for_port

SIZES = [(100, 100), (32_000, 30), (1_000_000, 4)]
GATEWAY = ["node", "--require", str(BENCH / "loopback.cjs")]
GATEWAY += [str(BENCH / "node_modules/supergateway/dist/index.js"), "--logLevel", "none"]


class HttpClient(Caller):
    def __init__(self, url: str, **headers: str) -> None:
        address = urlsplit(url)
        self.path, self.connection = address.path, http.client.HTTPConnection(address.netloc)
        accept = "application/json, text/event-stream"
        self.headers = {"Content-Type": "application/json", "Accept": accept, **headers}
        self.shake_hands()

    def post(self, line: bytes) -> bytes:
        try:
            self.connection.request("POST", self.path, line, self.headers)
            response = self.connection.getresponse()
        except (http.client.RemoteDisconnected, BrokenPipeError):
            # Node closes a connection that has been idle for 5 s.
            self.connection.close()
            return self.post(line)
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return response.read()

    def write(self, line: bytes) -> None:
        self.post(line)

    def exchange(self, line: bytes) -> tuple[float, Any]:
        began = time.perf_counter()
        body = self.post(line)
        took = (time.perf_counter() - began) * 1000
        assert body.lstrip().startswith((b"{", b"event", b"data", b"id")), body[:200]
        return took, json.loads(body[body.index(b"{") :])


def measure(machine: Machine) -> None:
    def start(*command: str, **variables: str) -> subprocess.Popen[bytes]:
        env = {**machine.env, **variables}
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        process = subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=quiet)
        started.enter_context(process)
        started.callback(process.terminate)
        return process

    socket.setdefaulttimeout(30)
    with ExitStack() as started:
        port = free_port()
        served = ["--outputTransport", "streamableHttp", "--stateful", "--port", str(port)]
        start(*GATEWAY, "--stdio", " ".join(SERVER), *served)
        machine.run(machine.program, "add", "fx", "--", *SERVER)
        machine.run(machine.program, "set", "http.address", "127.0.0.1:0")
        machine.run(machine.program, "set", "http.enabled", "true")
        token = "Bearer " + machine.run(machine.program, "token", "create", "bench").strip()
        endpoint = json.loads(machine.run(machine.program, "hub", "status", "--json"))["endpoint"]
        wait_for_port(port)
        print("The endpoint, over a direct call on stdio:\n")
        ours = HttpClient(f"{endpoint}/servers/fx/mcp", Authorization=token)
        theirs = HttpClient(f"http://127.0.0.1:{port}/mcp")
        # supergateway refuses a request of more than 100 KB.
        compare(Client(machine, *SERVER), ours, ("supergateway", theirs), SIZES[:2])

        remote = start(
            sys.executable, str(BENCH.parent / "fixtures/remote_server.py"), WITNESS=os.devnull
        )
        assert remote.stdout
        url = remote.stdout.readline().decode().strip()
        machine.run(machine.program, "add", "far", "--url", url)
        print("\nThe bridge, over a direct call on HTTP:\n")
        bridge = Client(machine, machine.program, "connect", "far")
        gateway = Client(machine, *GATEWAY, "--streamableHttp", url)
        started.callback(gateway.process.terminate)
        compare(HttpClient(url), bridge, ("supergateway", gateway), SIZES)
        bridge.close()
