import dataclasses
import shutil
from types import SimpleNamespace

import jax
import numpy as np
import pandas as pd
import pytest
from flax import nnx
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import rel_entr, softmax

import gazejax
from gazejax.inference.pipeline import gather, observe
from gazejax.models.base import Frames, VideoContext
from gazejax.models.gaze.hands import HandCues
from gazejax.models.gaze.supervised import DESIGNS, Supervised
from gazejax.networks.weights import Trained
from gazejax.recordings import open_recordings
from gazejax.recordings.synthetic import synthetic_recordings
from gazejax.training.data import frequent_classes
from gazejax.training.recipe import Batch
from gazejax.training.recipes import configure, recipe_of
from gazejax.video import open_video, synthetic
from gazejax.video.synthetic import FOV_DEG
from tests.helpers import pixels_of

GAZE = ["salicon", "cnn-lstm", "two-stream", "two-stream-lstm", "ldtat", "yin"]
EVENTS = ["spatial-cnn", "bi-lstm", "dilated-tcn", "ed-tcn"]
OVERFIT = {"keep": "last", "augment": False}


def loss_of_the_prior(recording):
    """The KL divergence of a Gaussian of 7√2° by 8√2°, 6.5° below the axis, from DFG's targets."""
    cells = (np.arange(32) + 0.5) / 32
    angles_deg = np.degrees(np.arctan((cells[:, None] - 0.5) * recording.camera.lens.extent))
    prior = softmax(-(((angles_deg - [0, 6.5]) / [7, 8]) ** 2) / 4, axis=0)
    offsets = (cells[:, None] - recording.gaze_xy[:, None]) / [50 / 640, 50 / 480]
    return rel_entr(softmax(-(offsets**2) / 2, axis=1), prior).sum(axis=(1, 2)).mean()


def one_window(frames):
    """A recording so short that every batch is the same."""
    return synthetic_recordings([1], frames / 15, make=synthetic.turntable)


@pytest.mark.parametrize("model", GAZE)
def test_a_gaze_model_overfits_reloads_and_never_sees_labels(encoder_weights, tmp_path, model):
    [recording] = one_window(12)
    batch = 12 if model == "salicon" else 1
    run = gazejax.train(model, recording, tmp_path, steps=120, batch=batch, width=8, **OVERFIT)
    losses = run.losses[run.losses["stage"] != "transition"]["value"]
    if model != "salicon":  # Its first batch is not the whole recording.
        assert losses.iloc[0] == pytest.approx(loss_of_the_prior(recording), rel=1e-3)
    assert losses.tail(5).mean() < 0.25 * losses.iloc[0]

    exported = shutil.move(tmp_path / "weights", tmp_path / "elsewhere")
    track = gazejax.predict(recording.video, model, checkpoint=exported, fov_deg=FOV_DEG)
    assert np.linalg.norm(track.xy_px - recording.gaze_px, axis=1).mean() < 9
    # Scored against its own answers, with other flags, it can be exact only if it ignores both.
    relabelled = dataclasses.replace(
        recording, gaze_px=track.xy_px, fixation=np.arange(12) % 2 == 0
    )
    assert (
        gazejax.evaluate(relabelled, model, checkpoint=exported, with_training_data=True).gaze[
            "error_deg"
        ][model]
        < 1e-3
    )
    if model in ("ldtat", "two-stream-lstm", "yin"):
        stream, upright = (
            gazejax.Stream(model, fps=15, checkpoint=exported, fov_deg=FOV_DEG),
            recording.video.reducer(),
        )
        live = [stream.push(upright(picture.frame))[:2] for picture in recording.video.pictures()]
        np.testing.assert_allclose(live, track.xy_px, atol=0.01)


def test_salicon_can_learn_a_fixed_horizon(encoder_weights, tmp_path):
    [recording] = one_window(32)
    gazejax.train("salicon", recording, tmp_path, steps=100, batch=1, horizon=31, **OVERFIT)
    xy_px = gazejax.predict(recording.video, "salicon", checkpoint=tmp_path, fov_deg=FOV_DEG).xy_px
    near, far = np.linalg.norm(xy_px[31] - recording.gaze_px[[31, 0]], axis=1)
    assert near < 9 < far
    # Each row is answered from 31 frames before it, across the end of a chunk too.
    pictures = np.zeros((100, *pixels_of(recording.video).shape[1:]), np.uint8)
    pictures[40] = pixels_of(recording.video)[0]
    track = gazejax.predict(pictures, "salicon", checkpoint=tmp_path, fps=15)
    assert list(np.flatnonzero((track.xy_px != track.xy_px[0]).any(axis=1))) == [71]


def test_a_memory_advances_at_the_rate_it_was_trained_on(rng):
    """Each frame twice at double the rate, or once for twice at half, is the same video."""
    config = configure("cnn-lstm", width=2, trained_fps=15)
    network = DESIGNS["cnn-lstm"].network(config, nnx.Rngs(0))
    network.pointer.read_out.kernel[...] = rng.normal(0, 1, (8, 4))

    class OnGivenFeatures(Supervised):
        _inputs = SimpleNamespace(
            init=lambda _: None, run=lambda _, frames: (None, {"appearance": frames.pixels})
        )

    def gaze_xy(features, fps):
        model, parts = OnGivenFeatures(Trained(config, network)), []
        state = model.init(VideoContext(gazejax.Camera(64, 48), fps))
        for chunk in np.split(features, len(features) // 3):
            state, gaze = model.run(state, Frames(chunk, np.ones(3), 3))
            parts.append(gaze.xy)
        return np.concatenate(parts)

    features = rng.normal(0, 1, (6, 8, 8, 256)).astype(np.float32)
    own, twice = gaze_xy(features, 15), gaze_xy(features.repeat(2, axis=0), 15)
    assert abs(twice[::2] - own).max() > 0.01
    np.testing.assert_allclose(gaze_xy(features.repeat(2, axis=0), 30)[::2], own, atol=1e-4)
    np.testing.assert_allclose(gaze_xy(features, 7.5), twice[1::2], atol=1e-4)


def test_after_a_burn_in_a_window_is_seen_as_it_is_in_a_whole_video(rng):
    config = configure("two-stream", width=2, start_prior_deg=())
    network = DESIGNS["two-stream"].network(config, nnx.Rngs(0))
    network.eval()
    shapes = {"appearance": (1, 30, 8, 8, 256), "flow": (1, 30, 32, 32, 2)}
    video = {name: rng.normal(0, 1, shape).astype(np.float32) for name, shape in shapes.items()}
    inputs = {name: rows[:, -12 - config.burn_in :] for name, rows in video.items()}
    window = recipe_of("two-stream").gaze.output(config, network, Batch(inputs, *np.ones((5, 1))))
    _, whole = jax.jit(lambda net: net(net.initial(1), video))(network)
    np.testing.assert_allclose(window, whole[:, -12:], atol=1e-4)


def test_yin_takes_hands_from_masks_beside_the_video(clip, tmp_path):
    video = open_video(shutil.copy(clip, tmp_path / "a.mp4"), start_s=0.1, end_s=0.2)
    (tmp_path / "a.hands").mkdir()
    for number in range(4):
        mask = np.zeros((64, 64), np.uint8)
        mask[32:, 16 * number : 16 * number + 16] = 255
        Image.fromarray(mask).save(tmp_path / f"a.hands/{number}.png")
    cues = gather(observe(video, {"hands": HandCues()}, gazejax.Camera(192, 144)))[0].outputs[
        "hands"
    ]["cues"]
    np.testing.assert_allclose(cues[:, 4:6] / 4 + 0.5, [[0.625, 0.75], [0.875, 0.75]], atol=0.01)
    with pytest.raises(gazejax.InputError, match="fewer masks"):
        list(
            observe(open_video(tmp_path / "a.mp4"), {"hands": HandCues()}, gazejax.Camera(192, 144))
        )


@pytest.mark.parametrize("model", EVENTS)
def test_a_segmentation_model_overfits_and_reloads(command, recordings, rng, tmp_path, model):
    recording = gazejax.open_recording(recordings / "take2.mp4")
    classes = np.unique(recording.actions, return_inverse=True)[1]
    np.save(tmp_path / "take2.npy", np.eye(6)[classes].T + rng.normal(0, 0.1, (6, len(classes))))
    common = ["--model", model, "--features", tmp_path]
    assert (
        command(
            "train",
            *common,
            "--data",
            recordings / "take2.mp4",
            "--workdir",
            tmp_path / "run",
            "--steps",
            120,
            "--batch",
            1,
        )[0]
        == 0
    )
    assert (
        command(
            "segment",
            recordings / "take2.mp4",
            *common,
            "--checkpoint",
            tmp_path / "run/weights",
            "--out",
            tmp_path / "e.csv",
        )[0]
        == 0
    )
    events = pd.read_csv(tmp_path / "e.csv")
    labels = events["label"].repeat(events["end_frame"] - events["start_frame"]).to_numpy()
    assert (labels == recording.actions).mean() > 0.95
    shuffled = dataclasses.replace(recording, actions=labels)
    assert (
        gazejax.evaluate(
            shuffled, model, checkpoint=tmp_path / "run", with_training_data=True
        ).events["clustered_accuracy"][model]
        == 1
    )


@pytest.mark.parametrize("gaze", ["none", "center"])
def test_c3d_overfits_and_without_gaze_gives_segment_its_features(recordings, tmp_path, gaze):
    take = recordings / "take2.mp4"
    gazejax.train("c3d", take, tmp_path, steps=120, batch=4, width=4, gaze=gaze)
    result = gazejax.evaluate(take, "c3d", checkpoint=tmp_path, with_training_data=True)
    assert result.actions_named == 1 > result.commonest_action
    assert load_file(tmp_path / "weights/model.safetensors")["convs.0.kernel"].shape[3] == 3 + (
        gaze != "none"
    )
    if gaze == "none":
        assert gazejax.segment(take, "surprise-paper", features=tmp_path).surprise[1:].min() > 0
    else:
        moved = dataclasses.replace(gazejax.open_recording(take), gaze_px=np.zeros((120, 2)))
        pd.testing.assert_frame_equal(
            gazejax.evaluate(moved, "c3d", checkpoint=tmp_path, with_training_data=True).confusion,
            result.confusion,
        )


def test_classes_are_ranked_by_instances_and_not_by_frames(recordings):
    recording = dataclasses.replace(
        open_recordings(recordings).recordings[0], actions=np.array([*"aaaaaab.b.c.c"])
    )
    assert frequent_classes([recording], 2, ignore=".") == ("b", "c")
