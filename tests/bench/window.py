"""The real window, driven through WebKit's WebDriver."""

from __future__ import annotations

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import Machine

# Each script may use these. `until` gives the milliseconds until a condition has been painted.
PRELUDE = """
const find = (selector) => document.querySelector(selector);
const frame = () => new Promise(requestAnimationFrame);
const until = async (holds, began = performance.now()) => {
  while (!holds()) await frame();
  await frame();
  return performance.now() - began;
};
const press = (label) =>
  [...document.querySelectorAll("button")].find((it) => it.innerText.trim() === label).click();
"""


class Window:
    def __init__(self, machine: Machine, port: int) -> None:
        self.url = f"http://127.0.0.1:{port}/session"
        app = {"binary": str(machine.target / "release/mcp-tray-app"), "args": []}
        wanted = {"alwaysMatch": {"webkitgtk:browserOptions": app}}
        self.url += "/" + self.post("", {"capabilities": wanted})["sessionId"]

    def post(self, path: str, body: object) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.load(direct.open(self.url + path, json.dumps(body).encode()))["value"]

    def run(self, script: str) -> Any:
        body = f"{PRELUDE} (async () => {{ {script} }})().then(arguments[0])"
        return self.post("/execute/async", {"script": body, "args": []})


@contextmanager
def opened(machine: Machine) -> Iterator[tuple[Window, float]]:
    """The window, and the milliseconds from launching the app to its first rows and timeline."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["xvfb-run", "-a", "dbus-run-session", "WebKitWebDriver", f"--port={port}"]
    env = {**machine.env, "TAURI_WEBVIEW_AUTOMATION": "true", "NO_AT_BRIDGE": "1"}
    quiet = subprocess.DEVNULL
    driver = subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        while not is_listening(port):
            time.sleep(0.02)
        began = time.perf_counter()
        window = Window(machine, port)
        window.run("await until(() => find('[role=option]') && find('.bars'))")
        yield window, (time.perf_counter() - began) * 1000
    finally:
        os.killpg(driver.pid, signal.SIGTERM)
        driver.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
