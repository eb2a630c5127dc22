"""How much the camera and the gaze move between frames (Table S4 of DFG's supplement)."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from gazejax.inference.pipeline import gather, observe
from gazejax.models.base import Frames, VideoContext
from gazejax.recordings import Recording
from gazejax.video import Reduction
from gazejax.vision import colour, motion

_SIZE_PX = np.array([640, 480])


def motion_statistics(recordings: Sequence[Recording]) -> pd.DataFrame:
    """Mean, median and variance of motion per frame, in pixels of a 640 × 480 frame.

    Camera motion is the length of the mean optical flow at the frame's border. Gaze motion is the
    distance between consecutive frames that both have gaze.
    """
    steps: dict[str, list[np.ndarray]] = {"gaze": [], "camera": []}
    for recording in recordings:
        if recording.video and recording.video.stills:
            continue
        steps["gaze"].append(np.diff(recording.gaze_xy, axis=0))
        if recording.video:
            seen, _ = gather(observe(recording.video, {"flow": _BorderFlow()}, recording.camera))
            steps["camera"].append(seen.outputs["flow"][1:])
    lengths = {
        name: pd.Series(np.linalg.norm(np.concatenate(parts) * _SIZE_PX, axis=1))
        for name, parts in steps.items()
        if parts
    }
    summaries = {name: px.agg(["mean", "median", "var", "count"]) for name, px in lengths.items()}
    return pd.DataFrame(summaries).T.rename(columns={"var": "variance", "count": "frames"})


class _BorderFlow:
    reduction = Reduction(64, 64, "yuv444p")

    def init(self, context: VideoContext) -> np.ndarray:
        return motion.NO_PICTURE

    def run(self, state: jax.Array, frames: Frames) -> tuple[jax.Array, jax.Array]:
        return _border_flow(state, frames.pixels)


@jax.jit
def _border_flow(previous: jax.Array, pixels: jax.Array) -> tuple[jax.Array, jax.Array]:
    border = np.pad(np.zeros((62, 62), bool), 1, constant_values=True)

    previous, fields = motion.flow_through(previous, colour.luma(pixels))
    return previous, jnp.mean(fields, (2, 3), where=border)
