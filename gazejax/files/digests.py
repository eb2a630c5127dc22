"""Short digests by which a file is known again, whatever it is called."""

import functools
import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

_SAMPLES, _SAMPLE_BYTES = 16, 16_384


def file_digest(path: Path) -> str:
    """Gives the SHA-256 of a whole file, which changes with any edit."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def quick_fingerprint(paths: Sequence[Path]) -> str:
    """Identifies footage by its files' sizes and by evenly spaced samples of their bytes.

    It tells two recordings apart at once, however large they are. It is not meant to notice an
    edit of a few bytes.
    """
    digest = hashlib.sha256(repr([path.stat().st_size for path in paths]).encode())
    for path in paths[:: max(len(paths) // _SAMPLES, 1)]:
        with path.open("rb") as file:
            last = max(file.seek(0, os.SEEK_END) - _SAMPLE_BYTES, 0)
            for place in sorted({last * sample // _SAMPLES for sample in range(_SAMPLES + 1)}):
                file.seek(place)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def stamp(places: Iterable[Path]) -> str:
    """Digests the sizes and dates of the files at or under some places, to notice any edit."""
    files = (file for at in places for file in (sorted(at.rglob("*")) if at.is_dir() else [at]))
    facts = [
        (found.st_size, found.st_mtime_ns) for found in map(Path.stat, filter(Path.is_file, files))
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@functools.cache
def code_digest(*folders: Path) -> str:
    """Digests gazejax's own source, and the Python files in any further folders."""
    digest = hashlib.sha256()
    for folder in (Path(__file__).parents[1], *folders):
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
