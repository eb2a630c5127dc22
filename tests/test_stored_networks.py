"""What the first release stored still opens, with the answers that it gave.

That release trained these for six steps on synthetic scenes 0 and 1, and ran them on scene 7.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazejax
from gazejax.recordings.synthetic import synthetic_recordings

STORED = Path(__file__).parent / "stored"
ANSWERS_PX = np.load(STORED / "answers-v1.npz")


@pytest.fixture(scope="module")
def video():
    return synthetic_recordings([7], duration_s=1)[0].video


def test_dfg_gives_the_same_answers(video):
    xy_px = gazejax.anticipate(video, STORED / "dfg-v1", every=5).xy_px
    assert (xy_px == ANSWERS_PX["dfg"]).all(axis=-1).mean() > 0.95  # Rounding can move a peak.


def test_salicon_gives_the_same_answers(encoder_weights, video):
    track = gazejax.predict(video, "salicon", checkpoint=STORED / "salicon-v1")
    np.testing.assert_allclose(track.xy_px, ANSWERS_PX["salicon"])


def test_a_well_trained_yin_is_still_good(scene):
    """This one is from `experiments.learning`."""
    track = gazejax.predict(scene.video, "yin", checkpoint=STORED / "weights-v1")
    ours, centre = (
        np.linalg.norm(xy - scene.gaze_px, axis=1).mean() for xy in (track.xy_px, [96, 72])
    )
    assert ours < 0.5 * centre


def test_an_unfinished_run_ends_as_it_would_have(video, tmp_path):
    workdir = shutil.copytree(STORED / "workdir-v1", tmp_path / "run")
    with pytest.raises(gazejax.InputError, match="has not saved any weights yet"):
        gazejax.predict(video, "yin", checkpoint=workdir)
    scenes = synthetic_recordings([0, 1], duration_s=3)
    run = gazejax.train("yin", scenes, workdir, batch=1, width=2, steps=6, holdout=0)
    expected = pd.read_csv(STORED / "workdir-v1-losses.csv")["value"]
    np.testing.assert_allclose(run.losses["value"], expected, rtol=1e-3)
    track = gazejax.predict(video, "yin", checkpoint=workdir)
    np.testing.assert_allclose(track.xy_px, ANSWERS_PX["yin"])
    assert json.loads((workdir / "run.json").read_text())["format_version"] == 2
