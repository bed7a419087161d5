"""The real window, driven through WebKit's WebDriver."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import Machine, free_port, wait_for_port
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage

FIRST_ROWS = "find('[role=option]') && find('.bars')"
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
    def __init__(self, program: str, port: int, driver: int, display: str) -> None:
        self.driver, self.display = driver, display
        self.url = f"http://127.0.0.1:{port}/session"
        app = {"binary": program, "args": []}
        wanted = {"alwaysMatch": {"webkitgtk:browserOptions": app}}
        self.url += "/" + self.post("", {"capabilities": wanted})["sessionId"]

    def post(self, path: str, body: object) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return json.load(direct.open(self.url + path, json.dumps(body).encode()))["value"]
        except urllib.error.HTTPError as refusal:
            raise RuntimeError(refusal.read()) from None

    def close(self) -> None:
        """As its close button would. The app runs on."""
        screen = Display(self.display)
        delete, kind = map(screen.intern_atom, ("WM_DELETE_WINDOW", "WM_PROTOCOLS"))
        for it in screen.screen().root.query_tree().children:
            if it.get_wm_name() == "MCP Tray":
                data = (32, [delete, 0, 0, 0, 0])
                it.send_event(ClientMessage(window=it, client_type=kind, data=data))
        screen.close()

    def run(self, script: str) -> Any:
        body = f"{PRELUDE} (async () => {{ {script} }})().then(arguments[0])"
        return self.post("/execute/async", {"script": body, "args": []})


@contextmanager
def on_a_desktop(machine: Machine, *command: str, **env: str) -> Iterator[tuple[int, str]]:
    """Runs a program with a screen and a session bus of its own. Gives its pid and the display."""
    quiet = subprocess.DEVNULL
    xvfb = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    screen = subprocess.Popen(xvfb, stdout=subprocess.PIPE, stderr=quiet, text=True)
    assert screen.stdout
    display = ":" + screen.stdout.readline().strip()
    env = {**machine.env, **env, "NO_AT_BRIDGE": "1", "DISPLAY": display}
    program = subprocess.Popen(
        ["dbus-run-session", *command], env=env, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        yield program.pid, display
    finally:
        os.killpg(program.pid, signal.SIGTERM)
        program.wait()
        screen.terminate()
        screen.communicate()


@contextmanager
def opened(
    machine: Machine, program: str = "mcp-tray-app", ready: str = FIRST_ROWS
) -> Iterator[tuple[Window, float]]:
    """The window, and the milliseconds from launching the app until `ready` holds."""
    port = free_port()
    driver = ("WebKitWebDriver", f"--port={port}")
    with on_a_desktop(machine, *driver, TAURI_WEBVIEW_AUTOMATION="true") as (pid, display):
        wait_for_port(port)
        began = time.perf_counter()
        window = Window(str(machine.target / "release" / program), port, pid, display)
        window.run(f"await until(() => {ready})")
        yield window, (time.perf_counter() - began) * 1000
