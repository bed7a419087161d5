"""Runs a script, and sends the keeper each line that it reaches, with the variables it changed."""

# ruff: noqa: E402
from __future__ import annotations

import os
import sys

# The working folder is on the path, and may have files of these names.
script_path, sys.path = sys.path, [entry for entry in sys.path if entry != os.getcwd()]

import json
import reprlib
import traceback
import types
from typing import Any

sys.path = script_path
SCRIPT, CHANNEL, MOST_STEPS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
BREAKPOINTS = {int(line) for line in sys.argv[4:]}
PID = os.getpid()
steps = 0


class Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = self.maxdeque = 30
        self.maxstring = self.maxother = self.maxlong = 120
        self.maxlevel = 3

    def repr_instance(self, value: Any, level: int) -> str:
        """A change within an object would not show in the default `<Point object at 0x…>`."""
        if type(value).__repr__.__qualname__ == "object.__repr__" and hasattr(value, "__dict__"):
            return f"{type(value).__name__}({self.repr1(vars(value), level)[1:-1]})"
        return super().repr_instance(value, level)


def show(value: Any) -> str:
    try:
        text = Brief().repr(value)[:400]
        is_cut = isinstance(value, (list, tuple, set, dict, str)) and "..." in text
        return f"{text} ({len(value)} long)" if is_cut else text
    except Exception:
        return f"<{type(value).__name__}>"


def variables(frame: types.FrameType) -> dict[str, str]:
    """Its own, and the globals that it names."""
    named = {
        name: frame.f_globals[name] for name in frame.f_code.co_names if name in frame.f_globals
    }
    return {
        name: show(value)
        for name, value in {**named, **frame.f_locals}.items()
        if not name.startswith(("__", "."))
        and not isinstance(value, (types.ModuleType, types.FunctionType, type))
    }


def send(step: dict[str, Any]) -> None:
    if os.getpid() == PID:
        with open(CHANNEL, "w", closefd=False) as channel:
            channel.write(f"attach step {json.dumps(step)}\n")


class FrameTracer:
    """Sends a step when its line begins, in case it never ends, and again with what it changed."""

    def __init__(self) -> None:
        self.seen: dict[str, str] = {}
        self.step: dict[str, Any] | None = None

    def __call__(self, frame: types.FrameType, event: str, detail: Any) -> FrameTracer:
        global steps
        if self.step and event == "exception":
            self.step["raised"] = show(detail[1])
        elif self.step:
            now = variables(frame)
            changed = {name: text for name, text in now.items() if self.seen.get(name) != text}
            is_function = frame.f_code.co_name != "<module>"
            if event == "return" and is_function and "raised" not in self.step:
                self.step["returned"] = show(detail)
            send({**self.step, "changed": changed})
            self.seen, self.step = now, None
        if event == "line" and (not BREAKPOINTS or frame.f_lineno in BREAKPOINTS):
            steps += 1
            self.step = {"step": steps, "line": frame.f_lineno, "function": frame.f_code.co_name}
            send(self.step)
            if steps > MOST_STEPS:
                # The one step too many tells that there were more. The rest runs at full speed.
                sys.settrace(None)
        return self


def enter(frame: types.FrameType, _event: str, _detail: Any) -> FrameTracer | None:
    return FrameTracer() if frame.f_code.co_filename == SCRIPT else None


main = sys.modules["__main__"] = types.ModuleType("__main__")
main.__file__, sys.argv = SCRIPT, [SCRIPT]
try:
    with open(SCRIPT, "rb") as source:
        program = compile(source.read(), SCRIPT, "exec", dont_inherit=True)
    sys.settrace(enter)
    try:
        exec(program, vars(main))
    finally:
        sys.settrace(None)
except Exception as error:
    outer = error.__traceback__
    traceback.print_exception(type(error), error, outer.tb_next if outer else None)
    sys.exit(1)
