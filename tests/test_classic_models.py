"""`egonet`, `stip` and `cuboids`: the baselines that see a video through designed cues."""

import json

import jax
import numpy as np
import pytest
from flax import nnx
from scipy import ndimage

import gazejax
from gazejax import InputError
from gazejax.models.base import Frames
from gazejax.models.events.egonet import EgoCues
from gazejax.networks.egonet import EgoNet
from gazejax.networks.words import chi_square_features
from gazejax.training.recipes import configure, words
from gazejax.video import open_video
from gazejax.vision import interest_points, motion
from tests.helpers import encode, reduced

ACTION_FRAMES = 24


def waving(seed, labels=("across", "down") * 2):
    """A pale square on a dark table, which swings across or down, and the label of each frame."""
    rng = np.random.default_rng(seed)
    frames = np.full((len(labels), ACTION_FRAMES, 60, 80, 3), 40, np.uint8)
    for action, label in zip(frames, labels, strict=True):
        centre = rng.integers([25, 30], [35, 50])
        for number, frame in enumerate(action):
            swing = np.array([label == "down", label == "across"]) * 3 * (abs(number % 8 - 4) - 2)
            top, left = centre + swing - 8
            frame[top : top + 16, left : left + 16] = 220
    return np.concatenate(frames), np.repeat(labels, ACTION_FRAMES)


def write(video, frames, labels):
    rows = [f"{n},{n + ACTION_FRAMES},{labels[n]}" for n in range(0, len(labels), ACTION_FRAMES)]
    encode(video, frames, fps=15)
    video.with_suffix(".events.csv").write_text("\n".join(["start_frame,end_frame,label", *rows]))


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    """Three labelled videos in `train`, and one in `test`."""
    folder = tmp_path_factory.mktemp("kitchen")
    for seed, part in enumerate(["train"] * 3 + ["test"]):
        write(folder / part / f"take{seed}.mp4", *waving(seed))
    return folder


@pytest.mark.parametrize("model", ["stip", "cuboids"])
def test_a_bag_of_words_names_new_actions_and_knows_its_own(model, kitchen, command, tmp_path):
    flags = ["--model", model, "--width", 12, "--holdout", 0]
    assert command("train", *flags, "--data", kitchen / "train", "--workdir", tmp_path)[0] == 0
    scores = gazejax.evaluate(kitchen, model, checkpoint=tmp_path)
    assert scores.confusion.to_numpy().tolist() == [[2, 0], [0, 2]]
    assert any(f"{model} learnt from" in note for note in scores.notes)
    stored = tmp_path / "weights"
    assert {path.name for path in stored.glob("[!.]*")} == {"model.json", "model.safetensors"}
    assert json.loads((stored / "model.json").read_text())["format_version"]


def test_a_bag_of_words_refuses_what_it_cannot_learn_from(tmp_path):
    frames, labels = waving(0)
    write(tmp_path / "still.mp4", 0 * frames, labels)
    write(tmp_path / "alike.mp4", *waving(0, ["down"]))
    with pytest.raises(InputError, match="0 interest points, which is too few for 200 words"):
        gazejax.train("cuboids", tmp_path / "still.mp4", tmp_path / "a")
    with pytest.raises(InputError, match="two classes or more"):
        gazejax.train("cuboids", tmp_path / "alike.mp4", tmp_path / "b")
    with pytest.raises(InputError, match="--learning-rate does not apply to stip"):
        gazejax.train("stip", tmp_path / "alike.mp4", tmp_path / "c", learning_rate=0.1)


def test_the_stored_arrays_decide_as_an_exact_chi_square_svm_does(rng):
    from sklearn.svm import SVC

    kinds, labels = rng.normal(size=(6, 162)), np.arange(60) % 3
    habits = rng.dirichlet(np.ones(6), 3)
    drawn = np.array([rng.choice(6, 40, p=habits[label]) for label in labels])
    points = (kinds[drawn] + 0.1 * rng.normal(size=(*drawn.shape, 162))).astype("f4")
    config = configure("stip", width=6, classes=("a", "b", "c"))
    bag = words.learn(points[:30].reshape(-1, 162), np.arange(30).repeat(40), labels[:30], config)
    counts, true_counts = (np.eye(6)[w].sum(axis=1) for w in (bag.nearest_words(points), drawn))
    np.testing.assert_array_equal(np.sort(counts), np.sort(true_counts))
    p, q = true_counts[:, None] / 40, true_counts / 40
    kernel = (2 * p * q / np.maximum(p + q, 1e-9)).sum(axis=-1)
    features = chi_square_features(counts)
    assert np.corrcoef((features @ features.T).ravel(), kernel.ravel())[0, 1] > 0.99
    exact = SVC(C=100, kernel="precomputed").fit(kernel[:30, :30], labels[:30])
    assert (bag.margins(counts[30:]).argmax(axis=1) == exact.predict(kernel[30:, :30])).mean() > 0.9


def test_corner_and_flicker_responses_agree_with_scipy(rng):
    clip = ndimage.gaussian_filter(rng.random((24, 32, 32)), 1).astype("f4")
    inside = np.s_[11:13, 13:19, 13:19]
    slopes = np.array(np.gradient(ndimage.gaussian_filter(clip.astype(float), 1, truncate=6)))
    moments = ndimage.gaussian_filter(slopes[:, None] * slopes, (0, 0, 2, 2, 2), truncate=6)
    corners = np.linalg.det(moments.T).T - 0.0005 * np.trace(moments) ** 3
    ours = jax.jit(lambda c: interest_points.cornerness(interest_points.second_moments(c, 1, 1)))
    np.testing.assert_allclose(ours(clip)[inside], corners[inside], rtol=0.01)

    lags, smooth = np.arange(-4, 5), ndimage.gaussian_filter(clip, (0, 2, 2), truncate=6)
    pair = [wave(2 * np.pi * lags / 4) * np.exp(-(lags**2) / 16) for wave in (np.cos, np.sin)]
    pair = [(taps - taps.mean()) / abs(taps - taps.mean()).sum() for taps in pair]
    flicker = sum(ndimage.convolve1d(smooth, taps, axis=0) ** 2 for taps in pair)
    np.testing.assert_allclose(
        jax.jit(interest_points.flicker)(clip)[inside], flicker[inside], rtol=0.01, atol=1e-9
    )


def test_a_corner_is_where_motion_turns_back_and_steady_motion_has_none():
    from gazejax.models.words import _points

    def corners(lefts):
        clip = np.zeros((16, 60, 80, 3), np.uint8)
        for frame, left in zip(clip, lefts, strict=True):
            frame[30:, left:] = 255
        points = _points(interest_points.stip, clip)
        return np.asarray(points.tyx)[np.asarray(points.real)]

    np.testing.assert_allclose(corners(30 + abs(np.arange(16) - 8))[0], [8, 30, 32], atol=2)
    assert not len(corners(np.full(16, 30)))
    assert not any(7 <= frame <= 8 for frame, _, _ in corners(30 + np.arange(16)))


def test_egonet_learns_motions_and_puts_their_boundaries_in_place(kitchen, command, tmp_path):
    flags = ["--model", "egonet", "--width", 2, "--batch", 8, "--steps", 80, "--holdout", 0]
    assert command("train", *flags, "--data", kitchen / "train", "--workdir", tmp_path)[0] == 0
    events = gazejax.segment(kitchen / "test" / "take3.mp4", "egonet", checkpoint=tmp_path)
    named = np.repeat(events.label, events.end_frame - events.start_frame)
    wrong = np.flatnonzero(named != waving(3)[1])
    # Only the frames whose five include the square's jump to its next place may be wrong.
    assert len(wrong) < 8 and ((wrong + 2) % ACTION_FRAMES <= 4).all()
    assert any(
        "learnt from" in n for n in gazejax.evaluate(kitchen, "egonet", checkpoint=tmp_path).notes
    )


def test_the_cues_of_egonet_tell_the_head_from_what_moves_in_the_scene(rng):
    table = ndimage.gaussian_filter(rng.random((64, 200, 1)), (2, 2, 0))
    table = np.uint8(255 * (table - table.min()) / np.ptp(table)).repeat(3, axis=2)
    frames = np.array([table[:, n : n + 64] for n in range(3)])  # The scene slides left.
    for number, frame in enumerate(frames):  # A patch of it also sinks.
        frame[20 + number : 44 + number, 20 - number : 44 - number] = table[:24, 150:174]
    pixels = np.resize(reduced(open_video(frames, fps=15), EgoCues.reduction), (64, 3, 64, 64))
    chunk = Frames(pixels, np.full(64, 1 / 15, "f4"), 3)
    cues = np.float32(EgoCues().run((motion.NO_PICTURE, None), chunk)[1]["cues"])
    a_pixel = np.tanh(15 / 64 / 0.25)
    np.testing.assert_allclose(cues[0, ..., 1:], 0, atol=0.01)
    np.testing.assert_allclose(cues[2, 4, 4, 1:], [-a_pixel, 0, 0, 0], atol=0.2)
    np.testing.assert_allclose(cues[2, 17, 15, 1:], [-a_pixel, 0, 0, a_pixel], atol=0.2)


def test_egonet_agrees_with_a_scipy_transcription_of_the_published_layers(rng):
    network, cues = EgoNet(2, 3, nnx.Rngs(0)), rng.normal(size=(1, 5, 32, 32, 5)).astype("f4")
    network.eval()
    x = np.concatenate(cues[0], axis=-1)
    for conv, norm, pool, cells in [
        (network.first, network.first_norm, np.max, 15),
        (network.second, network.second_norm, np.mean, 6),
    ]:
        kernels = np.moveaxis(conv.kernel[...], -1, 0)
        windows = np.lib.stride_tricks.sliding_window_view
        patches = windows(np.pad(x, [(2, 2), (2, 2), (0, 0)]), kernels.shape[1:])[:, :, 0]
        x = np.maximum(np.tensordot(patches, kernels, ([2, 3, 4], [1, 2, 3])), 0)
        x = [
            pool(x[2 * i : 2 * i + 5, 2 * j : 2 * j + 5], (0, 1))
            for i, j in np.ndindex(cells, cells)
        ]
        x = np.reshape(x, (cells, cells, -1)) * np.asarray(norm.scale[...])
    logits = x.ravel() @ network.hidden.kernel[0] @ network.classify.kernel[0]
    np.testing.assert_allclose(jax.jit(EgoNet.__call__)(network, cues)[0], logits, rtol=2e-3)
