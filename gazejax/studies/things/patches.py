"""Patches' vectors on disk, at two bits a number, written and read a few pictures at a time.

Rounding adds noise that is unrelated between a vector's 384 numbers, so it all but cancels in the
weighted sums by which patches are named.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gazejax.files import atomic
from gazejax.models.base import Frames, VideoContext
from gazejax.studies.things.describers import CHANNELS, Describer, form_for
from gazejax.video import Video

_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_VALUES_OF_BYTE = ((np.arange(256)[:, None] >> _SHIFTS & 3) - 1.5).astype(np.float32)
_TINY = 1e-12


def record_type(rows: int, columns: int) -> np.dtype:
    """Gives the stored form of one picture: vector = mean + spread × strength × level."""
    return np.dtype(
        [
            ("frame", "<i4"),
            ("mean", "<f2", CHANNELS),
            ("spread", "<f2", CHANNELS),
            ("strength", "<f2", (rows, columns)),
            ("levels", "u1", (rows, columns, CHANNELS // len(_SHIFTS))),
        ]
    )


def pack(vectors: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Scales vectors (pictures, rows, columns, channels) to length 1, and makes records of them."""
    vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + _TINY)
    mean, spread = (moment(vectors, axis=(1, 2), keepdims=True) for moment in (np.mean, np.std))
    deviations = (vectors - mean) / (spread + _TINY)
    power = (deviations**2).mean(axis=-1, keepdims=True)
    # Steps of one standard deviation are the best even steps for four levels (Max 1960).
    levels = np.floor(deviations / np.sqrt(power + _TINY)).clip(-2, 1) + 0.5
    records = np.empty(len(vectors), record_type(*vectors.shape[1:3]))
    records["frame"], records["mean"], records["spread"] = frames, mean[:, 0, 0], spread[:, 0, 0]
    # This strength restores each vector's full length along its own direction.
    records["strength"] = power[..., 0] / ((levels * deviations).mean(axis=-1) + _TINY)
    fours = (levels + 1.5).astype(np.uint8).reshape(*records["levels"].shape, -1)
    records["levels"] = sum(fours[..., place] << shift for place, shift in enumerate(_SHIFTS))
    return records


def unpack(records: np.ndarray) -> np.ndarray:
    """Gives the vectors of some records, of shape (pictures, rows, columns, channels)."""
    vectors = _VALUES_OF_BYTE.take(records["levels"], axis=0)
    vectors = vectors.reshape(*records["strength"].shape, CHANNELS)
    vectors *= records["strength"][..., None].astype(np.float32)
    vectors *= records["spread"][:, None, None].astype(np.float32)
    return vectors + records["mean"][:, None, None].astype(np.float32)


@dataclass(frozen=True)
class PatchFile:
    """The patches of all the glances at one video, as a .npy file of records."""

    path: Path

    def __len__(self) -> int:
        """Gives the number of glances, which is 0 if the file is missing or cut short."""
        try:
            return len(np.load(self.path, mmap_mode="r"))
        except (OSError, ValueError, EOFError):
            return 0

    def __getitem__(self, glances: slice | np.ndarray) -> np.ndarray:
        """Reads some records. The file is mapped anew each time, so none of it stays in memory."""
        return np.array(np.load(self.path, mmap_mode="r")[glances])

    @contextmanager
    def recording(self, video: Video, describer: Describer) -> Iterator["Recorder"]:
        """Yields an observer that fills the file. The file appears when the block completes."""
        with atomic(self.path) as scratch, scratch.open("wb") as file:
            recorder = Recorder(file, video, describer)
            recorder.write_header()
            yield recorder
            file.seek(0)
            recorder.write_header()  # NumPy leaves room in a header for the length to grow.


class Recorder:
    """The observer that writes patches to a file as frames go by. Its state counts frames."""

    def __init__(self, file: BinaryIO, video: Video, describer: Describer) -> None:
        form = form_for(describer, video.width_px, video.height_px)
        self.glancing = describer.glancing
        self.reduction = None if describer.glancing else form
        self._file, self._describer, self._count = file, describer, 0
        self._type = record_type(*(side // describer.patch_px for side in form[:2]))

    def init(self, context: VideoContext) -> int:
        """Begins at the first frame."""
        return 0

    def run(self, state: int, frames: Frames) -> tuple[int, None]:
        """Stores the glances at a chunk, and has no output."""
        rows, vectors = self._describer.of_chunk(frames, state)
        for row, picture in zip(rows, vectors, strict=True):
            self._file.write(pack(picture[None], state + row).tobytes())
        self._count += len(rows)
        return state + frames.length, None

    def write_header(self) -> None:
        """Writes NumPy's header for the records so far."""
        header = {"descr": self._type.descr, "fortran_order": False, "shape": (self._count,)}
        np.lib.format.write_array_header_1_0(self._file, header)
