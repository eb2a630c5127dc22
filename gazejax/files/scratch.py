"""Scratch files, through which a file appears whole or not at all.

Each lies beside a lock that its process holds. The system frees a lock however a process ends, so
a free lock marks scratch that was left behind, and the next run in that folder removes it.
"""

import filecmp
import functools
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from gazejax.errors import InputError
from gazejax.files.paths import PathLike

_PREFIX = ".gazejax-scratch-"
_in_use: set[Path] = set()


@contextmanager
def scratch_in(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yields an unused path in a folder. A file or folder that is left at it is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    remove_abandoned(folder)
    name = _PREFIX + secrets.token_hex(8)
    scratch, lock = folder / f"{name}.part{suffix}", folder / f"{name}.lock"
    _in_use.update((scratch, lock))
    try:
        with FileLock(lock):
            yield scratch
    finally:
        _remove(scratch, lock)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` if the block completes.

    A file that already has the new bytes is left untouched, so its date tells when it last changed.

    This is for gazejax's own caches and state. Anything that a person might edit is written with
    `writing`, which also spares what is already there.
    """
    target = Path(path).resolve()
    with scratch_in(target.parent, target.suffix) as scratch:
        yield scratch
        if not (target.is_file() and filecmp.cmp(scratch, target, shallow=False)):
            scratch.replace(target)


@contextmanager
def sole_use(folder: Path, work: str, share: int = 0) -> Iterator[None]:
    """Keeps other processes from doing the same work in a folder while the block runs.

    Processes that divide the work among them each name their own `share`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / f".gazejax-{work}-{share}.lock").acquire(blocking=False)
    except TimeoutError as error:
        raise InputError(
            f"{folder}: another process is {work} there; wait for it, or use another folder"
        ) from error
    with held:
        yield


@functools.cache
def remove_abandoned(folder: Path) -> None:
    """Removes the scratch of processes that were killed. A folder is searched only once."""
    for lock in folder.glob(f"{_PREFIX}*.lock"):
        with suppress(OSError):  # It is in use, or it is another user's.
            with FileLock(lock, blocking=False):
                _remove(*folder.glob(f"{lock.stem}.part*"))
            _remove(lock)


def remove_own() -> None:
    """Removes this process's scratch, for when it is about to end without unwinding."""
    with suppress(OSError):
        _remove(*sorted(_in_use, reverse=True))  # Each .part before its .lock.


def _remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        _in_use.discard(path)
