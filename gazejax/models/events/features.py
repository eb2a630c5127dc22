"""Sources of one feature vector per frame: observers whose output is {"features": rows}."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gazejax.errors import InputError
from gazejax.files import PathLike
from gazejax.models.base import Frames, Observer, VideoContext, learnt_from
from gazejax.networks.encoders import DEFAULT_ENCODER, ENCODERS
from gazejax.video import Reduction


def feature_source(name: PathLike) -> Observer:
    """An encoder's name, a trained c3d, a .npy file, or a folder with one for each video."""
    place = Path(name)
    if name in ENCODERS:
        return Encoded(str(name))
    if not place.exists():
        encoders = ", ".join(ENCODERS)
        raise InputError(f"--features {name}: is not {encoders}, a trained c3d or .npy files")
    if (place / "run.json").exists() or (place / "model.json").exists():
        from gazejax.models.recognition import ClipFeatures

        return ClipFeatures.load(place)
    return Stored(place)


@dataclass(frozen=True)
class FromFeatures:
    """An event model that sees only a vector per frame."""

    source: Observer

    @property
    def reduction(self) -> Reduction | None:
        """The form in which its source takes frames."""
        return self.source.reduction

    @property
    def learnt_from(self) -> Mapping[str, str] | None:
        """The recordings that its source was trained on."""
        return learnt_from(self.source)

    def init(self, context: VideoContext) -> Any:
        """Gives its source's state before the first frame."""
        return self.source.init(context)

    def run(self, state: Any, frames: Frames) -> tuple[Any, Any]:
        """Lets its source describe the frames of a chunk."""
        return self.source.run(state, frames)


@dataclass(frozen=True)
class Encoded:
    """An encoder's summary of each frame, which it sees as 8 × 8 cells."""

    encoder: str = DEFAULT_ENCODER

    @property
    def reduction(self) -> Reduction:
        """The form in which the encoder takes frames."""
        side_px = 8 * ENCODERS[self.encoder].cell_px
        return Reduction(side_px, side_px, "rgb24")

    def init(self, context: VideoContext) -> None:
        """There is nothing to remember between chunks."""

    def run(self, state: None, frames: Frames) -> tuple[None, dict[str, Any]]:
        """Gives the encoder's vector for each frame of a chunk."""
        return None, {"features": ENCODERS[self.encoder].vectors(frames.pixels).astype(np.float16)}


@dataclass(frozen=True)
class Stored:
    """A user's arrays: (features, frames), as I3D features are shared, or the other way round."""

    place: Path

    reduction = None

    def init(self, context: VideoContext) -> tuple[np.ndarray, int]:
        """Opens the video's array, and notes the row at which to begin."""
        if not (video := context.video):
            raise InputError(f"{self.place}: features are matched to videos, and there is none")
        path = self.place / f"{Path(video.name).stem}.npy" if self.place.is_dir() else self.place
        return read_features(path, len(video.times_s())), context.first_frame

    def run(self, state: tuple[np.ndarray, int], frames: Frames) -> tuple[Any, dict[str, Any]]:
        """Gives the array's next rows, one for each frame of a chunk."""
        array, first = state
        rows = np.minimum(first + np.arange(frames.length), len(array) - 1)
        return (array, first + frames.length), {"features": np.asarray(array[rows], np.float32)}


def read_features(path: Path, frames: int) -> np.ndarray:
    """(frames, features). Extractors that work on pairs of frames may be a frame or two short."""
    try:
        array = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise InputError(f"{path}: is not a .npy file of numbers") from error
    fits = [abs(size - frames) <= 2 and size > 0 for size in array.shape]
    if all(fits):
        fits = [size == frames for size in array.shape]
    if array.ndim != 2 or sum(fits) != 1 or array.dtype.kind not in "fiu" or not array.size:
        raise InputError(
            f"{path}: must hold numbers on two axes, of which just one matches the video's "
            f"{frames} frames; its shape is {array.shape}"
        )
    if not np.isfinite(array).all():
        raise InputError(f"{path}: holds values that are not finite")
    return array if fits[0] else array.T
