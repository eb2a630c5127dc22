"""How close DFG's generated frames come to the real ones, on a video that training did not see.

    python -m experiments.generator --data GTEA --steps 800

The last video is held out, and none needs gaze. That takes about eight minutes on one core, of
which the generator has the first half. `--checkpoint` scores weights that you already have.
Two controls need no learning: repeating the input frame, and the same frame blurred, since blur
alone lowers both errors when the future is uncertain.
"""

import numpy as np
import pandas as pd
from absl import flags
from scipy.ndimage import gaussian_filter

from experiments.common import DATA, Experiment, is_synthetic, run
from experiments.training import trained
from gazejax.errors import InputError
from gazejax.inference.pipeline import Pictures, gather, observe
from gazejax.models import registry
from gazejax.models.future.base import HORIZONS
from gazejax.recordings import Recording, open_recordings
from gazejax.recordings.discovery import watchable
from gazejax.recordings.fingerprints import footage_id
from gazejax.recordings.synthetic import synthetic_recordings
from gazejax.viz.future import future_figure

CHECKPOINT = flags.DEFINE_string("checkpoint", None, "A dfg to score, in place of training one.")

SHOWN_HORIZONS = [0, 1, 3, 7, 15, 23, 31]
_CLIPS = 200
"""About so many clips are scored, spread evenly over the video."""
_BLURS_PX = (0.5, 1, 1.5, 2, 3, 4, 6)
"""The control takes, at each horizon, whichever of these is best on the held-out video itself."""


def videos() -> list[Recording]:
    """Gives the recordings under --data, whether or not they have gaze."""
    if is_synthetic():
        return synthetic_recordings(range(2), duration_s=2.4)
    found = watchable(open_recordings(DATA.value, unlabelled=True).whole().recordings)[0]
    if len(found) < 2 or len(found[-1]) < HORIZONS:
        raise InputError(f"give --data two or more videos, the last of {HORIZONS} frames or more")
    return found


def errors(clips: np.ndarray, real: np.ndarray) -> dict[str, np.ndarray]:
    """Gives the mean L1, in levels of 255, and the PSNR in dB of the pooled error, by horizon."""
    gaps = clips.astype(np.float32) - real
    squared = np.maximum((gaps**2).mean(axis=(0, 2, 3, 4)), 1e-12)
    psnr = np.where(squared > 1e-12, 10 * np.log10(255**2 / squared), np.nan)
    return {"L1": abs(gaps).mean(axis=(0, 2, 3, 4)), "PSNR": psnr}


def main(experiment: Experiment) -> None:
    *train, test = videos()
    workdir = CHECKPOINT.value or trained(experiment, "dfg", train, teacher="surprise", keep="last")
    model = registry.build("dfg", registry.Options(workdir), "future")
    if footage_id(test) in (model.learnt_from or {}):
        raise InputError(f"{workdir}: learnt from {test.name}, so that is not held out")
    assert test.video
    seen, _ = gather(observe(test.video, {"all": Pictures(model.reduction)}, test.camera))
    count = len(seen.numbers) - HORIZONS + 1
    real = seen.outputs["all"][np.arange(0, count, count // _CLIPS + 1)[:, None] + range(HORIZONS)]
    inputs, later = real[:, :1].astype(np.float32), real[:, SHOWN_HORIZONS]

    blurred = [errors(gaussian_filter(inputs, px, axes=(2, 3)), later) for px in _BLURS_PX]
    scores = {
        "generated": errors(model.generate(real[:, 0])[0][:, SHOWN_HORIZONS], later),
        "repeated": errors(inputs, later),
        "blurred": {
            "L1": np.min([each["L1"] for each in blurred], axis=0),
            "PSNR": np.max([each["PSNR"] for each in blurred], axis=0),
        },
    }
    columns = {f"{kind} {name}": scores[name][kind] for kind in ("L1", "PSNR") for name in scores}
    table = pd.DataFrame(columns, pd.Index(SHOWN_HORIZONS, name="horizon"))
    experiment.report(table, f"Measured on {len(real)} clips of {test.name}, which was held out.")
    shown = real[np.linspace(0, len(real) - 1, 5).astype(int)[1:-1]]
    imagined = model.imagine(shown[:, 0], test.camera)
    experiment.draw("frames.png", future_figure(**imagined._asdict(), real_clips=shown))


if __name__ == "__main__":
    run(main)
