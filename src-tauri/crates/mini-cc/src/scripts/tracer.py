"""Runs a script, and sends the keeper each line that it reaches, with the variables it changed."""

# ruff: noqa: E402
from __future__ import annotations

import os
import sys

# The working folder is on the path, and may have files of these names.
script_path, sys.path = sys.path, [entry for entry in sys.path if entry != os.getcwd()]

import dis
import inspect
import itertools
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

    def repr_dict(self, value: dict[Any, Any], level: int) -> str:
        """In its own order, which reprlib would sort."""
        pairs = itertools.islice(value.items(), self.maxdict if level > 0 else 0)
        shown = [": ".join(self.repr1(part, level - 1) for part in pair) for pair in pairs]
        return "{" + ", ".join(shown + ["..."] * (len(shown) < len(value))) + "}"

    def repr_instance(self, value: Any, level: int) -> str:
        """A change within an object would not show in the default `<Point object at 0x…>`."""
        if type(value).__repr__.__qualname__ == "object.__repr__" and hasattr(value, "__dict__"):
            return f"{type(value).__name__}({self.repr1(vars(value), level)[1:-1]})"
        return super().repr_instance(value, level)


def show(value: Any) -> str:
    try:
        whole = Brief().repr(value)
        text = whole if len(whole) <= 400 else whole[:400] + "..."
        is_cut = isinstance(value, (list, tuple, set, dict, str)) and "..." in text
        return f"{text} ({len(value)} long)" if is_cut else text
    except Exception:
        return f"<{type(value).__name__}>"


def fingerprint(value: Any) -> int:
    """Tells a change past the part that is shown, as in a row of a table."""
    reached = [value]
    for part in reached:
        if isinstance(part, (list, tuple, set, dict)) and len(reached) + len(part) <= 10_000:
            reached.extend(part.values() if isinstance(part, dict) else part)
    # A number's address may pass to the one that replaces it.
    return hash(tuple(it if type(it) in (int, float, str) else id(it) for it in reached[1:]))


def variables(frame: types.FrameType) -> dict[str, tuple[str, int]]:
    """Its own, and the globals that it names."""
    named = {
        name: frame.f_globals[name] for name in frame.f_code.co_names if name in frame.f_globals
    }
    return {
        name: (show(value), fingerprint(value))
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
        self.seen: dict[str, tuple[str, int]] = {}
        self.step: dict[str, Any] | None = None

    def __call__(self, frame: types.FrameType, event: str, detail: Any) -> FrameTracer:
        global steps
        if self.step and event == "exception":
            self.step["raised"] = show(detail[1])
        elif self.step:
            now = variables(frame)
            changed = {name: it[0] for name, it in now.items() if self.seen.get(name) != it}
            is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
            if event == "return" and is_function and "raised" not in self.step:
                at = frame.f_code.co_code[frame.f_lasti]
                is_over = dis.opname[at].startswith("RETURN")
                self.step["returned" if is_over else "yielded"] = show(detail)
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
