"""Settings that suit a command's own process, but that a library must not impose."""

import gc
import io
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar

Result = TypeVar("Result")

_CACHE_VARIABLE = "JAX_COMPILATION_CACHE_DIR"
_UNREADABLE_ENTRY = re.compile(r"Error reading persistent compilation cache entry for '([\w.-]+)'")


def run_as_process(work: Callable[[], Result]) -> Result:
    """Does the work with clean interruptions, and with compiled programs kept between runs."""
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup.
        signal.signal(signal.SIGHUP, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be UTF-8.
    gc.set_threshold(100_000)  # Importing JAX makes many objects and little garbage.
    _keep_compiled_programs()
    try:
        return work()
    finally:
        gc.freeze()  # Spares the interpreter a last search through all of JAX's objects.


def mend_cache(warning: str) -> bool:
    """Removes the compiled programs that JAX warns it cannot read, so that it stores them anew.

    Returns whether the warning was of that kind.
    """
    if not ((named := _UNREADABLE_ENTRY.match(warning)) and _CACHE_VARIABLE in os.environ):
        return False
    for entry in Path(os.environ[_CACHE_VARIABLE]).glob(f"{named[1]}-*cache"):
        with suppress(OSError):
            entry.unlink()
    return True


def _stop(number: int, _: object) -> NoReturn:
    """Ends the process on the spot.

    An exception would not do: Python drops one that is raised inside a finaliser or a garbage
    collector's callback, and compiled libraries crash on one that interrupts their import.
    """
    try:
        # Before that module has loaded there is no scratch, and this is no time to load it.
        getattr(sys.modules.get("gazejax.files.scratch"), "remove_own", lambda: None)()
        os.write(2, b"gazejax: interrupted\n")
        sys.stdout.flush()
    finally:
        os._exit(128 + number)


def _keep_compiled_programs() -> None:
    home = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
    cache = Path(home, "gazejax", "compiled")
    with suppress(OSError):  # Compiling each time is slow, not wrong.
        cache.mkdir(parents=True, exist_ok=True)
        os.environ.setdefault(_CACHE_VARIABLE, str(cache))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
