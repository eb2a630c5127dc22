"""The .npz file in which `predict` saves every frame's map, written without holding the maps.

`numpy.load` opens it. It has these arrays:

    format_version   1
    frame, time_s    as in the gaze CSV
    maps             float32 (frames, rows, columns) over the whole frame, each summing to 1
    size_px          the frame's width and height
    has_density      whether the maps are predictions that can be scored, and not only pictures
"""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib import format as npy

from gazejax.camera import Camera
from gazejax.files import PathLike, writing
from gazejax.inference.pipeline import Observations

FORMAT_VERSION = 1


@contextmanager
def saving_maps(
    path: PathLike, camera: Camera, has_density: bool
) -> Iterator[Callable[[Observations], Observations]]:
    """Yields a function that saves the maps of a chunk's "gaze", and hands the chunk on."""
    # An array's header states its length, so the maps wait on disk until that is known.
    with writing(path) as scratch, tempfile.TemporaryFile(dir=scratch.parent) as spool:
        numbers, times_s, shapes = [], [], list[int]()

        def save(seen: Observations) -> Observations:
            maps = np.ascontiguousarray(seen.outputs["gaze"].map, "<f4")
            spool.write(maps.data)
            numbers.append(seen.numbers)
            times_s.append(seen.times_s)
            shapes[:] = maps.shape[1:]
            return seen

        yield save
        about: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "frame": np.concatenate(numbers),
            "time_s": np.concatenate(times_s),
            "size_px": [camera.width_px, camera.height_px],
            "has_density": has_density,
        }
        with scratch.open("wb") as file:
            np.savez(file, **about)
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(about["frame"]), *shapes)}
        with (
            zipfile.ZipFile(scratch, "a") as archive,
            archive.open("maps.npy", "w", force_zip64=True) as member,
        ):
            npy.write_array_header_1_0(member, header)
            spool.seek(0)
            shutil.copyfileobj(spool, member)
