"""Short digests by which a file is known again, whatever it is called."""

import hashlib
import os
from collections.abc import Sequence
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
