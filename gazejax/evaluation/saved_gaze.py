"""One recording's gaze as another tool, or an earlier run, saved it: points, maps or both."""

import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.files.stored import check_version
from gazejax.inference import maps_file
from gazejax.models.base import Gaze
from gazejax.models.own.answers import checked_maps, gaze_from_maps
from gazejax.recordings import Recording
from gazejax.recordings.align import align
from gazejax.recordings.readers.plain import read_gaze_csv


class SavedGaze:
    """Answers for any of a recording's frames, from a table of points, a file of maps, or both.

    Where a frame has no answer the centre stands in, because leaving the frame out would reward a
    tool for not answering. `notes` says how often.
    """

    def __init__(self, recording: Recording, table: Path | None, maps: Path | None) -> None:
        self.notes: list[str] = []
        self.has_density = False
        self._recording, self._maps_path = recording, maps
        self._xy = self._read_points(table) if table else None
        if maps:
            self._maps, self._map_of_row = self._read_maps(maps)

    def at(self, rows: np.ndarray) -> Gaze:
        """Gives the answers for some frames. Without a table, the points are the maps' peaks."""
        if not self._maps_path:
            assert self._xy is not None
            return Gaze(self._xy[rows], None)
        stored = self._map_of_row[rows]
        maps = checked_maps(self._maps[stored], len(rows), str(self._maps_path))
        maps[stored < 0] = 1
        gaze = gaze_from_maps(maps)
        return gaze if self._xy is None else gaze._replace(xy=self._xy[rows])

    def _read_points(self, path: Path) -> np.ndarray:
        """A point for each frame, in fractions of it. A point may lie outside the frame."""
        recording = self._recording
        size_px = (recording.camera.width_px, recording.camera.height_px)
        samples, xy = read_gaze_csv(path, recording.time_s, size_px), np.full((1, 2), np.nan)
        with suppress(InputError):
            xy, _ = align(samples, recording.time_s, anywhere=True)
        if not np.isfinite(xy).any():
            raise InputError(f"{path}: its gaze does not overlap {recording.name} in time")
        if (abs(xy - 0.5) > 0.5).any(axis=1).sum() > np.isfinite(xy[:, 0]).sum() / 2:
            raise InputError(
                f"{path}: most of its points lie outside the {size_px[0]}×{size_px[1]} frame of "
                f"{recording.name}"
            )
        self._note_gaps(path, np.isnan(xy[:, 0]), "point")
        return np.nan_to_num(xy, nan=0.5)

    def _read_maps(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """The maps, and for each frame the index of its map, or -1."""
        arrays, count = _arrays_in(path), len(self._recording)
        version = {"format_version": np.ravel(arrays.get("format_version", 1))[0]}
        check_version(version, maps_file.FORMAT_VERSION, path)
        maps = arrays["maps"]
        frames = arrays.get("frame", np.arange(count))
        if maps.shape[:1] != frames.shape or not np.isin(frames, np.arange(count)).all():
            raise InputError(
                f"{path}: its maps, of shape {maps.shape}, do not fit the {count} frames of "
                f"{self._recording.name}; save one for each frame, or their numbers as `frame`"
            )
        map_of_row = np.full(count, -1)
        map_of_row[frames.astype(int)] = np.arange(len(frames))
        self.has_density = bool(arrays.get("has_density", True))
        self._note_gaps(path, map_of_row < 0, "map")
        return maps, map_of_row

    def _note_gaps(self, path: Path, is_gap: np.ndarray, what: str) -> None:
        if gaps := (is_gap & self._recording.valid).sum():
            self.notes.append(
                f"{path}: the centre stands in on {gaps} frames that it has no {what} for"
            )


def _arrays_in(path: Path) -> dict[str, np.ndarray]:
    """The arrays of a NumPy file by name. If there is only one, it is called `maps`."""
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray):
            return {"maps": loaded}
        with loaded:
            arrays = dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: is not a NumPy file of numbers") from error
    if len(arrays) != 1 and "maps" not in arrays:
        raise InputError(f"{path}: none of its arrays ({', '.join(arrays)}) is called `maps`")
    return arrays if "maps" in arrays else {"maps": arrays.popitem()[1]}
