"""Gaze over a video, and its CSV form."""

from dataclasses import dataclass, field

import numpy as np

from gazejax.camera import Camera
from gazejax.files import PathLike
from gazejax.files.tables import gaze_columns, write_columns

HEAT_MAP_SIZE = 16
"""Fine enough for an overlay, and small enough to keep for hours of video."""
_ROWS_REMEMBERED = 12
"""So many rows go into the provenance record, by which the table is known for a prediction."""


@dataclass(frozen=True, eq=False)
class Track:
    """Predicted gaze, with a row per decoded frame. NaN stands for no value."""

    frame: np.ndarray
    time_s: np.ndarray
    xy_px: np.ndarray
    """In the upright, full-size frame, from its top-left corner."""
    confidence: np.ndarray
    """From 0 to 1: the belief within about 5° of the point, discounted while the head turns."""
    surprise: np.ndarray
    """The frame's configuration energy."""
    camera: Camera
    """The size of the frame and the lens, by which pixels become directions."""
    maps: np.ndarray | None = field(default=None, repr=False)
    """(time, size, size) over the whole frame, each summing to 1, if they were asked for."""
    damage: str | None = None
    """Where the video broke, if it did."""
    radius_deg: np.ndarray = field(default_factory=lambda: np.empty(0))
    """True gaze lies within this angle of the point two times in three. NaN without a density."""

    def __post_init__(self) -> None:
        if not len(self.radius_deg):
            object.__setattr__(self, "radius_deg", np.full(len(self.frame), np.nan))

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def xy(self) -> np.ndarray:
        """Gaze as fractions of the frame's width and height."""
        return self.xy_px / self.camera.size_px

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Writes a gaze CSV. Without `force` it replaces only an unchanged file of gazejax's."""
        extra = {
            "confidence": (self.confidence, ".4f"),
            "surprise": (self.surprise, ".5g"),
            "radius_deg": (self.radius_deg, ".2f"),
        }
        rows = np.column_stack([self.frame, self.time_s, self.xy_px])
        sample = rows[:: -(-len(rows) // _ROWS_REMEMBERED)].round(3).tolist()
        columns = gaze_columns(self.frame, self.time_s, self.xy_px) | extra
        write_columns(path, columns, force, prediction={"gaze": sample})
