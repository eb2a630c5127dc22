import json
import re
import shutil
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import gazejax
from gazejax import surprise
from gazejax.metrics.gaze import angular_error_deg
from gazejax.models.base import Gaze
from gazejax.models.own import MapFunction
from gazejax.recordings import open_recordings
from gazejax.video import Reduction
from tests.helpers import pixels_of

WEIGHTS = Path(__file__).parent / "stored" / "weights-v1"


class Mine:
    """Always the same point, with a flat map."""

    reduction, has_density = Reduction(8, 8, "rgb24"), True

    def __init__(self, xy=(0.25, 0.75)):
        self.xy = xy

    def init(self, context):
        return None

    def run(self, state, frames):
        count = len(frames.pixels)
        return state, Gaze(np.tile(self.xy, (count, 1)), np.ones((count, 4, 4)))


class Random(Mine):
    has_density = False

    def init(self, context):
        return np.random.default_rng(context.seed).random(2)

    def run(self, state, frames):
        return state, Gaze(np.tile(state, (frames.length, 1)), None)


def redness(frames):
    return frames[..., 0] / (frames.sum(axis=-1) + 1)


def error_at(xy, recordings):
    errors = [
        angular_error_deg(np.array(xy), each.gaze_xy, each.camera.lens)
        for each in open_recordings(recordings).recordings
    ]
    return pytest.approx(np.concatenate(errors).mean(), rel=1e-4)


@pytest.mark.parametrize(
    ("models", "names"),
    [
        (Mine(), ["Mine"]),
        (Mine, ["Mine"]),
        ([Mine(), "surprise"], ["Mine", "surprise"]),
        ({"mine": Mine(), "ours": "surprise"}, ["mine", "ours"]),
        ((Mine(), Mine((0, 0)), redness), ["Mine-1", "Mine-2", "redness"]),
        ("mine=tests.test_own_models:Mine, surprise", ["mine", "surprise"]),
    ],
)
def test_evaluate_takes_any_mix_of_models(recordings, models, names):
    gaze = gazejax.evaluate(recordings, models).gaze
    assert list(gaze.index) == [*names, "center", "fixed-point"]
    assert gaze["error_deg"].iloc[0] == error_at((0.25, 0.75), recordings)
    assert gaze["auc"].iloc[0] == pytest.approx(0.5)


@pytest.mark.parametrize("framework", ["numpy", "jax", "torch"])
def test_a_function_sees_the_real_frames_and_its_peak_is_the_gaze(framework, rng):
    frames, places = np.zeros((70, 30, 50, 3), np.uint8), rng.integers(0, 30, (70, 2))
    frames[np.arange(70), places[:, 1], places[:, 0], 0] = 255
    if framework == "torch":
        torch = pytest.importorskip("torch")
        gain = torch.ones(1, requires_grad=True)
    functions = {
        "numpy": lambda frames: frames[..., 0],
        "jax": jax.jit(lambda frames: jnp.float32(frames[..., :1])),
        "torch": lambda frames: torch.from_numpy(frames)[:, None, ..., 0] * gain,
    }
    track = gazejax.predict(frames, functions[framework], fps=10)
    np.testing.assert_allclose(track.xy_px, places + 0.5, atol=1e-4)
    point = gazejax.Stream(functions[framework]).push(frames[0])
    assert point[:2] == pytest.approx(places[0] + 0.5, abs=1e-4)


def test_large_frames_are_scaled_down_in_their_own_shape():
    shapes = []

    def flat(frames):
        shapes.append(frames.shape)
        return np.zeros(frames.shape[:3])

    frames = np.zeros((2, 1280, 720, 3), np.uint8)
    tracks = gazejax.predict(frames, [flat, MapFunction(flat, max_side_px=160)], fps=10)
    assert shapes == [(2, 640, 360, 3), (2, 160, 90, 3)]
    assert tracks["flat-1"].xy.tolist() == [[0.5, 0.5]] * 2


def test_predict_gives_each_of_several_models_what_it_gives_alone(frames):
    tracks = gazejax.predict(frames, {"red": redness, "ours": "surprise"}, fps=20)
    for name, model in {"red": redness, "ours": "surprise"}.items():
        np.testing.assert_array_equal(
            tracks[name].xy_px, gazejax.predict(frames, model, fps=20).xy_px
        )


def test_constants_are_taken_as_params_and_as_a_model(frames):
    params = surprise.Params(lead_s=0.0)
    changed = gazejax.predict(frames, params=params, fps=20).xy_px
    np.testing.assert_array_equal(changed, gazejax.predict(frames, params, fps=20).xy_px)
    assert abs(changed - gazejax.predict(frames, fps=20).xy_px).max() > 0.5
    with pytest.raises(gazejax.InputError, match="not surprise-sampled's"):
        gazejax.predict(frames, "surprise-sampled", params=params, fps=20)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Mine((96, 72)), r"answered \(96, 72\).*pixels"),
        (Mine((-0.2, 0.5)), r"answered \(-0.2, 0.5\)"),
        (Mine((np.nan, 0.5)), "answered .nan"),
        (lambda frames: frames.mean(-1) - 300, "softmax"),
        (lambda frames: frames[..., 0] * np.nan, "NaN"),
        (lambda frames: frames[:, 0, :2, 0], r"shape \(64, 2\)"),
        (lambda frames: frames[:1, ..., 0], "for 64 frames"),
        (lambda frames: {"maps": frames}, "dict"),
        (7, "neither a function"),
        ("no_such_module:net", "no module"),
        ("tests.test_own_models:absent", "nothing named absent"),
    ],
)
def test_an_unusable_model_is_refused_once_by_name(recordings, tmp_path, model, cause):
    with pytest.raises(gazejax.InputError, match=cause) as refusal:
        gazejax.evaluate(recordings, {"mine": model, "ours": "center"}, out=tmp_path / "out")
    assert str(refusal.value).count(model if isinstance(model, str) else "mine") == 1
    assert not (tmp_path / "out").exists()


def test_a_control_keeps_its_name(recordings):
    with pytest.raises(gazejax.InputError, match="center is the name of a control"):
        gazejax.evaluate(recordings, {"center": Mine()})


def test_a_sweep_takes_own_models_and_never_reuses_their_results(recordings, tmp_path):
    def mean_errors(models):
        table = gazejax.sweep(recordings, models, tmp_path, seeds=2)
        table["total"] = table["error_deg"] * table["frames_scored"]
        sums = table.groupby(["model", "seed"]).sum(numeric_only=True)
        return sums["total"] / sums["frames_scored"]

    errors = mean_errors([Mine(), Random(), redness, surprise.Params()])
    assert errors["Mine", 1] == error_at((0.25, 0.75), recordings)
    for seed in range(2):
        assert errors["Random", seed] == error_at(np.random.default_rng(seed).random(2), recordings)
    scores = gazejax.evaluate(recordings, [redness, "surprise"]).gaze["error_deg"]
    assert [errors["redness", 1], errors["params", 1]] == pytest.approx(scores[:2], rel=1e-4)
    assert mean_errors(Mine((0, 0)))["Mine", 0] == error_at((0, 0), recordings)


def test_the_command_imports_a_model_and_notices_its_edits(clip, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for cell, x_px in (("[[1, 0]]", 48), ("[[0, 1.0]]", 144)):
        Path("lab_model.py").write_text(f"def net(frames):\n    return [{cell}] * len(frames)\n")
        assert command("predict", clip, "--model", "lab_model:net", "--out", "gaze.csv")[0] == 0
        assert set(pd.read_csv("gaze.csv")["x_px"]) == {x_px}
        del sys.modules["lab_model"]


def test_saved_points_and_maps_score_as_their_model_does(recordings, tmp_path, command):
    both, maps, plain = (tmp_path / name for name in ("both", "maps", "plain"))
    assert command("predict", recordings, "--out", both, "--maps", both)[0] == 0
    shutil.copytree(both, maps, ignore=shutil.ignore_patterns("*.csv"))
    plain.mkdir()
    for each in open_recordings(recordings).recordings:
        np.save(plain / f"{each.name}.npy", redness(pixels_of(each.video)))
    status, _, errors = command(
        "evaluate", recordings, "--model", "surprise,red=tests.test_own_models:redness",
        "--predictions", both, "--predictions", maps, "--predictions", f"theirs={plain}",
        "--out", tmp_path / "scores",
    )  # fmt: skip
    assert (status, errors) == (0, [])
    gaze = pd.read_csv(tmp_path / "scores" / "gaze_scores.csv", index_col="model")
    assert list(gaze.index[:5]) == ["both", "maps", "theirs", "surprise", "red"]
    for saved, model in (("both", "surprise"), ("theirs", "red")):
        columns = ["error_deg", "auc", "nss"]
        np.testing.assert_allclose(gaze.loc[saved, columns], gaze.loc[model, columns], rtol=2e-3)
    assert gaze["nss"]["maps"] == gaze["nss"]["both"]


def test_saved_answers_that_do_not_fit_are_refused(recordings, tmp_path):
    take = recordings / "take0.mp4"
    np.savez(tmp_path / "short.npz", np.ones((7, 4, 4)))
    np.savez(tmp_path / "two.npz", a=np.ones(3), b=np.ones(3))
    np.save(tmp_path / "logits.npy", -np.ones((80, 4, 4)))
    (tmp_path / "text.npy").write_text("maps")
    (tmp_path / "large.csv").write_text(
        "frame,x_px,y_px\n" + "".join(f"{n},960,540\n" for n in range(80))
    )
    causes = {
        "short.npz": "do not fit the 80 frames",
        "two.npz": "is called `maps`",
        "logits.npy": "softmax",
        "text.npy": "not a NumPy file",
        "large.csv": "outside",
    }
    for name, cause in causes.items():
        with pytest.raises(gazejax.InputError, match=f"{name}.*{cause}"):
            gazejax.evaluate(take, predictions=tmp_path / name)


def test_each_checkpoint_is_a_row_of_its_own(recordings, tmp_path):
    model = json.loads((WEIGHTS / "model.json").read_text())["config"]["model"]
    copies = [shutil.copytree(WEIGHTS, tmp_path / name / "weights") for name in ("a", "b")]

    def rows(*models, checkpoint):
        return list(
            gazejax.evaluate(recordings / "take0.mp4", models, checkpoint=checkpoint).gaze.index
        )

    assert rows(checkpoint=WEIGHTS) == rows(model, checkpoint=WEIGHTS) == [model, "center"]
    assert rows(model, checkpoint=copies) == ["a/weights", "b/weights", "center"]
    assert rows("itti", checkpoint={"old": WEIGHTS}) == ["old", "itti", "center"]
    with pytest.raises(gazejax.InputError, match=f"holds {model}, not ldtat"):
        rows("ldtat", checkpoint=WEIGHTS)


def test_the_manual_scores_a_pytorch_model(recordings):
    pytest.importorskip("torch")
    page = (Path(__file__).parents[1] / "docs" / "own-models.md").read_text()
    program = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert len(list(filter(None, program.splitlines()))) <= 10
    exec(program.replace("recordings/", str(recordings)), names := {})
    assert list(names["scores"].gaze.index) == ["mine", "ours", "center", "fixed-point"]
