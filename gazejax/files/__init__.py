"""Small file chores, above all writing outputs without losing anything."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gazejax.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` if the block completes, and vanishes if not."""
    target = _writable(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem[:64]}.{os.getpid()}.part{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Writes UTF-8 atomically, with the same line ends on every system."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is not valid JSON ({error})") from error


def check_outputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Refuses, before any work, outputs that would replace an input or each other."""
    protected = {_identity(Path(path)) for path in inputs}
    seen: set[Path] = set()
    for path in outputs:
        target = _writable(path)
        if _identity(target) in protected:
            raise InputError(f"{path}: is an input, so it cannot be an output")
        if target in seen:
            raise InputError(f"{path}: two outputs would share this name")
        seen.add(target)


def natural_order(path: PathLike) -> list[tuple[int, str]]:
    """A sort key under which frame2 comes before frame10."""
    parts = re.split(r"([0-9]+)", str(path).lower())
    return [(int(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]


def _writable(path: PathLike) -> Path:
    target = Path(path).resolve()
    if Path(path).exists() and not target.is_file():
        raise InputError(f"{path}: is not a regular file, so it cannot be an output")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write in {folder}")
    return target


def _identity(path: Path) -> object:
    """Equal for all names of one file: links, and other spellings on case-blind disks."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino
