"""Pupil Labs' two glasses of fixed lens, Neon and Invisible, and the files that both have."""

from pathlib import Path
from typing import NamedTuple

from gazejax.camera import Camera
from gazejax.files import read_json
from gazejax.recordings.assembly import KnownCamera, camera_matrix


class Device(NamedTuple):
    """A model of glasses. Its gaze is in pixels of `size_px`, whatever became of the video."""

    name: str
    size_px: tuple[int, int]
    focal_px: float
    distortion: tuple[float, ...]
    """With `focal_px`, one real unit's calibration, rounded."""

    def typical_camera(self) -> KnownCamera:
        """The lens that stands in where a recording has no calibration of its own."""
        matrix = camera_matrix(self.focal_px, [side / 2 for side in self.size_px])
        return KnownCamera(Camera.calibrated(self.size_px, matrix, self.distortion), "device")


NEON = Device("Neon", (1600, 1200), 890, (-0.131, 0.109, 0, 0, 0, 0.172, 0.05, 0.026))
INVISIBLE = Device(
    "Pupil Invisible", (1088, 1080), 760, (-0.125, 0.1, 0, 0, 0.017, 0.201, 0.01, 0.062)
)


def device_of_shape(size_px: tuple[int, int]) -> Device | None:
    """The glasses whose frames have this shape, at full size or scaled."""
    shapes = {device: device.size_px[0] / device.size_px[1] for device in (NEON, INVISIBLE)}
    return next((d for d in shapes if abs(size_px[0] / size_px[1] / shapes[d] - 1) < 0.01), None)


def wearer(info: Path | None) -> str | None:
    """Who wore the glasses, by a recording's `info.json`."""
    about = read_json(info) if info else {}
    return about.get("wearer_name") or about.get("wearer_id")
