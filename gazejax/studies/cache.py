"""What a study keeps between runs, so that no video is decoded or encoded twice."""

import hashlib
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.files import atomic
from gazejax.files.digests import quick_fingerprint
from gazejax.video import Video

FORMAT_VERSION = 1
"""It is part of every file's name, so a file of another version is never read, only made anew."""


class Cache(NamedTuple):
    """A folder of NumPy files, each named after the footage and the settings that it came from."""

    folder: Path

    def path(self, video: Video, suffix: str, *settings: object) -> Path:
        """Gives the file for a result that depends on this footage and on these settings alone."""
        digest = hashlib.sha256(repr((video.fps, *settings)).encode()).hexdigest()[:16]
        return self.folder / quick_fingerprint(video.files) / f"{digest}.v{FORMAT_VERSION}.{suffix}"


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Stores named arrays, whole or not at all."""
    with atomic(path) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray] | None:
    """Gives the arrays that `save_arrays` stored, or None if the file is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return None
