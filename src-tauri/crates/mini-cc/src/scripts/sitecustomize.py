"""Prepares a Python run from within the interpreter's own start-up.

When this returns, Python runs the script as it runs any other, so tracebacks, exit codes and
`__main__` are the real ones. As a fork server it does not return: each of its children does.
Every import here is built in or already loaded, so that a run starts with the usual modules.
"""

import _io
import _weakref
import atexit
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Unset in the processes that a run starts.
CHANNEL = int(os.environ.pop("MCP_TRAY_CHANNEL", -1))
PRELOAD = os.environ.pop("MCP_TRAY_PRELOAD", None)

worker_pid = 0
modules_before: "set[str]" = set()


def say(line: bytes) -> None:
    unsent = memoryview(b"\n%b\n" % line)
    while unsent:
        unsent = unsent[os.write(CHANNEL, unsent) :]


def hear() -> None:
    if not os.read(CHANNEL, 16):
        os._exit(1)


def send_figures(pyplot: "Any") -> None:
    import binascii

    def send(figure: "Any", *_: "Any", **__: "Any") -> None:
        png = _io.BytesIO()
        figure.savefig(png, format="png", bbox_inches="tight")
        say(b"attach png " + binascii.b2a_base64(png.getvalue(), newline=False))

    def show(*_: "Any", **__: "Any") -> None:
        for number in pyplot.get_fignums():
            send(pyplot.figure(number))
        pyplot.close("all")

    pyplot.show, pyplot.Figure.show = show, send


def prefer_fork(context: "Any") -> None:
    """From 3.14 the default start method listens on a socket, which the sandbox refuses."""
    context._default_context._default_context = context._concrete_contexts["fork"]


class Patcher:
    """Adjusts a module just after its first import."""

    patches = {"matplotlib.pyplot": send_figures, "multiprocessing.context": prefer_fork}

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Any":
        if name not in self.patches:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), self.patches[name](module))
        return spec


class Marker:
    """Lives as long as the script's variables do."""


def leave_early() -> None:
    """Reports a plain, successful end now, because shutting down takes longer than most runs.

    With any doubt that all of the program's work is done, it leaves Python to finish as usual.
    """
    variables = vars(sys.modules["__main__"])
    # Python removes `__file__` unless the script called `exit`, whose code is not known here.
    if os.getpid() != worker_pid or "__file__" in variables or hasattr(sys, "last_value"):
        return
    added = (sys.modules[name] for name in sys.modules.keys() - modules_before)
    if any(str(getattr(module, "__file__", "")).startswith(sys.path[1]) for module in added):
        return
    marker = _weakref.ref(variables.setdefault("__marker__", Marker()))
    del variables, sys.modules["__main__"]
    gc.collect()
    files = (thing for thing in gc.get_objects() if issubclass(type(thing), _io._IOBase))
    if marker() is None and all(file.closed for file in files):
        sys.stdout.flush()
        sys.stderr.flush()
        say(b"done")
        # Waits to be killed, which leaves the processor to the keeper.
        hear()


def try_leaving_early() -> None:
    try:
        leave_early()
    except Exception:
        pass
    # Or Python's own shutdown would skip whatever a preloaded module holds on to.
    gc.unfreeze()


def warm_up() -> None:
    """Touches what a run will, so that the pages are copied and lazy imports are done."""
    exec(
        compile("print([n * 2 for n in range(3)], f'{1.5:.1f}', file=out)", "", "exec"),
        {"out": _io.StringIO()},
    )
    if pandas := sys.modules.get("pandas"):
        frame = pandas.read_csv(_io.StringIO("a,b\nx,1\ny,2.5"))
        str(frame.groupby("a").sum()), str(frame.describe())
    gc.collect()


def serve(preload: "list[str]") -> None:
    """Forks one worker after another, and returns in each when its run begins."""
    global worker_pid
    # First, so that it runs after every other handler.
    atexit.register(try_leaving_early)
    folder, plain_modules = os.getcwd(), set(sys.modules)
    # Nothing may be read from the working folder until a run has begun.
    os.chdir("/")
    for name in preload:
        __import__(name)
    warm_up()
    modules_before.update(sys.modules)
    shadows = {name.partition(".")[0] for name in modules_before - plain_modules} | {"matplotlibrc"}
    gc.freeze()
    while worker := os.fork():
        status = os.waitpid(worker, 0)[1]
        say(
            b"exited %d"
            % (-os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
        )
        for descriptor in (1, 2, CHANNEL):
            os.set_blocking(descriptor, True)
        hear()

    worker_pid = os.getpid()
    os.setsid()
    # The old one is frozen, so the script's variables would never be collected.
    main = type(sys)("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main
    if generator := sys.modules.get("numpy.random"):
        generator.seed()
    warm_up()
    say(b"ready")
    hear()
    os.chdir(folder)
    # A plain run would take the folder's own file in place of something that is preloaded.
    if preload and any(
        name.partition(".")[0] in shadows and is_importable(name) for name in os.listdir()
    ):
        os.set_inheritable(CHANNEL, True)
        os.execve(
            sys.executable,
            [sys.executable, *sys.argv],
            {**os.environ, "MCP_TRAY_CHANNEL": str(CHANNEL)},
        )


def is_importable(name: str) -> bool:
    return name == "matplotlibrc" or name.endswith(".py") or os.path.exists(f"{name}/__init__.py")


def run_the_users_sitecustomize() -> None:
    sys.path.remove(os.path.dirname(__file__))
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


run_the_users_sitecustomize()
if CHANNEL >= 0:
    os.set_inheritable(CHANNEL, False)
    sys.meta_path.insert(0, Patcher())
    if PRELOAD is not None:
        try:
            serve(PRELOAD.split())
        except BaseException:
            # Python would report this and run the script, with no run begun.
            os._exit(1)
    sys.path.insert(0, os.getcwd())
