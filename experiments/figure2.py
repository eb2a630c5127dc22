"""Figure 2 of the surprise paper: predicted and recorded gaze over a few moments.

    python -m experiments.figure2 --data GTEA_GAZE

Seconds. The moments are evenly spaced, not picked.
"""

import numpy as np
import pandas as pd
from absl import flags
from matplotlib.figure import Figure

import gazejax
from experiments.common import SEED, Experiment, run
from gazejax.metrics.gaze import angular_error_deg
from gazejax.video import open_video
from gazejax.viz.canvas import Canvas
from gazejax.viz.marks import draw_cross, draw_gaze

MODEL = flags.DEFINE_string("model", "surprise-paper", "A training-free gaze model.")
_ROWS, _COLUMNS, _SPAN_S = 3, 6, 10.0


def main(experiment: Experiment) -> None:
    """Draws up to three recordings, and reports the error in each frame that is shown."""
    recordings = [each for group in experiment.sources().values() for each in group]
    recordings = recordings[:: -(-len(recordings) // _ROWS)]
    figure, errors = (
        Figure(figsize=(2.2 * _COLUMNS, 1.9 * len(recordings)), layout="constrained"),
        {},
    )
    for row, recording in zip(
        figure.subplots(len(recordings), _COLUMNS, squeeze=False), recordings, strict=True
    ):
        assert recording.video
        camera, end_s = recording.camera, recording.time_s[recording.valid][0] + _SPAN_S
        video = open_video(recording.video, end_s=end_s)
        track = gazejax.predict(
            video, MODEL.value, seed=SEED.value, fov_deg=camera.fov_deg, map_size=16
        )
        known = np.flatnonzero(recording.valid[: len(track)])
        shown = dict(
            zip(known[np.linspace(0, len(known) - 1, _COLUMNS).astype(int)], row, strict=True)
        )
        for number, time_s, frame in (
            picture for picture in video.pictures(for_display=True) if picture.number in shown
        ):
            canvas = Canvas.of(video.reducer()(frame))
            draw_gaze(canvas, track, number)
            draw_cross(canvas, recording.gaze_px[number])
            shown[number].imshow(canvas.picture())
            shown[number].set_title(f"{time_s:.1f} s", fontsize=9)
            errors[recording.name, time_s] = float(
                angular_error_deg(
                    track.xy_px[number] / camera.size_px, recording.gaze_xy[number], camera.lens
                )
            )
        for axes in row:
            axes.set_axis_off()
    table = pd.Series(errors).rename_axis(["recording", "time_s"]).to_frame("error °")
    experiment.report(table, f"{MODEL.value} (ring) and recorded gaze (cross).", figure)


if __name__ == "__main__":
    run(main)
