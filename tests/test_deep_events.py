"""`surprise-deep` for events: its boundaries, shared labels, and names from examples."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist, pdist

import gazejax
from gazejax import Camera, InputError
from gazejax.inference.pipeline import gather, observe
from gazejax.models import glances
from gazejax.models.events import labels, naming
from gazejax.models.events.deep import DeepEvents
from gazejax.recordings.predictions import is_prediction
from gazejax.video import open_video
from tests.helpers import encode
from tests.stand_in_encoder import PatchColours

FPS, SHOT_FRAMES = 15, 45
TINTS = {"r": (1, 0.4, 0.3), "g": (0.3, 1, 0.4), "b": (0.4, 0.3, 1), "y": (1, 1, 0.3)}


@pytest.fixture(scope="module", autouse=True)
def encoder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(glances, "fastest_encoder", PatchColours)
        yield


def texture(seed):
    noise = np.random.default_rng(seed).normal(size=(48, 64, 1))
    return np.clip(150 + 350 * ndimage.gaussian_filter(noise, (2.5, 2.5, 0)), 40, 255)


def shots(order):
    """A still shot for each letter, in that letter's tint and with its own texture."""
    pictures = [texture(ord(letter)) * TINTS[letter] for letter in order]
    return np.repeat(pictures, SHOT_FRAMES, axis=0).astype(np.uint8)


def reaches(order, seed):
    """One thing, carried down ("t") or up ("p") over one table, so only motion tells them apart."""
    table, thing = (texture(seed + n).repeat(3, axis=2) for n in (0, 9))
    frames = []
    for letter in order:
        for top in range(2, 34)[:: 1 if letter == "t" else -1]:
            frames.append(table.copy())
            frames[-1][top : top + 14, 24:40] = 255 - thing[:14, :16]
    return np.array(frames, np.uint8)


def labelled(place, frames, names):
    video = encode(place.with_suffix(".mp4"), frames, FPS)
    edges = np.linspace(0, len(frames), len(names) + 1).astype(int)
    table = pd.DataFrame({"start_frame": edges[:-1], "end_frame": edges[1:], "label": list(names)})
    table.to_csv(place.with_suffix(".events.csv"), index=False)
    return video


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Two example videos, and a third that is labelled too."""
    folder = tmp_path_factory.mktemp("library")
    for name, order in {"examples/one": "rgb", "examples/two": "brg", "new": "gbrg"}.items():
        labelled(folder / name, shots(order), order)
    return folder


def deep(frames, **options):
    return gazejax.segment(frames, "surprise-deep", fps=FPS, **options)


def in_bars(frames):
    return np.pad(frames, ((0, 0), (0, 0), (16, 16), (0, 0)))


def with_flashes(frames):
    frames = frames.copy()
    for glanced_at in (20, 65):
        frames[glanced_at : glanced_at + 2] = np.minimum(frames[glanced_at] * 3.0, 255)
    return frames


@pytest.mark.parametrize("alter", [np.asarray, in_bars, with_flashes, lambda frames: frames // 8])
def test_edits_are_found_and_like_shots_share_a_label_in_ordinary_footage(alter):
    events = deep(alter(shots("rgbrg")))
    assert events.start_frame.tolist() == [0, 45, 90, 135, 180]
    assert events.label.tolist() == [0, 1, 2, 0, 1]
    assert events.confidence is None


@pytest.mark.parametrize("frames", [shots("r"), shots("r")[:1], 0 * shots("r")])
def test_a_video_of_one_event_gives_one(frames, library):
    assert deep(frames).label.tolist() == [0]
    assert len(deep(frames, examples=library / "examples")) == 1


def test_a_change_that_the_encoder_sees_outranks_one_of_pixels_alone():
    # The texture changes at 45 and 90, and the tint, which is all this encoder sees, at 90 only.
    tints = [(1, 1, 1), (1, 1, 1), (1.05, 1, 0.9)]
    pictures = [
        0.9 * each for each in (texture(1), texture(2), 0.7 * texture(2) + 0.3 * texture(3))
    ]
    frames = np.repeat([p * t for p, t in zip(pictures, tints, strict=True)], 45, 0).astype("u1")
    assert gazejax.segment(frames, fps=FPS, count=2).start_frame.tolist() == [0, 45]
    assert deep(frames, count=2).start_frame.tolist() == [0, 90]


def test_a_count_is_exact_and_coarseness_gives_fewer_events():
    frames = shots("rgbrg")
    assert [len(deep(frames, count=count)) for count in (1, 3, 9, 225)] == [1, 3, 9, 225]
    assert len(deep(frames, coarseness=10)) < 5


def test_only_pooled_vectors_are_kept_and_hands_move_as_drawn():
    video = open_video(reaches("t", 0), fps=FPS)
    cues = gather(observe(video, {"it": DeepEvents()}, Camera(64, 48)))[0].outputs["it"]
    assert [np.shape(each) for each in cues.pooled] == ([(2, 3)] + [()] * 4) * 6 + [(2, 3), ()]
    across, down = cues.hands_xy.sum(axis=0)
    assert down > 5 * abs(across)


def test_a_label_means_the_same_in_every_video(command, tmp_path):
    orders, expected = ("rg", "gb", "brg"), [[0, 1], [1, 2], [2, 0, 1]]
    found = gazejax.segment_many(map(shots, orders), fps=FPS)
    assert [each.label.tolist() for each in pickle.loads(pickle.dumps(found))] == expected

    videos = [encode(tmp_path / f"{n}.mp4", shots(order), FPS) for n, order in enumerate(orders)]
    words = ("segment", *videos, "--model", "surprise-deep", "--jobs", 1, "--out", tmp_path / "out")

    def written(*more):
        assert command(*words, *more)[0] == 0
        return [pd.read_csv(tmp_path / f"out/{n}.csv")["label"].tolist() for n in range(3)]

    assert written() == expected
    assert set(np.concatenate(written("--groups", 2))) == {0, 1}


def test_many_events_join_the_groups_of_a_sample_whatever_their_videos_setting(rng, monkeypatch):
    monkeypatch.setattr(labels, "_MOST_COMPARED", 50)
    kinds = np.append(np.arange(4), rng.integers(4, size=596))
    events = np.eye(30)[kinds] + rng.normal(0, 0.05, (600, 30))
    videos = [part + 2 * np.eye(30)[10 + n] for n, part in enumerate(np.split(events, 3))]
    np.testing.assert_array_equal(labels.by_activity(videos), kinds)


def test_videos_that_differ_only_by_noise_get_one_label(rng):
    assert not labels.by_activity(list(1 + rng.normal(0, 0.005, (3, 1, 30)))).any()


def test_the_fit_is_kernel_ridge_regression(rng):
    moments, new = rng.normal(size=(40, 5)), rng.normal(size=(7, 5))
    names = np.where(moments[:, 0] > 0.5, "b", "a")
    namer = naming.Namer.fit([naming.Example(moments, names, moments)], {})
    scale = 2 * pdist(moments, "sqeuclidean").sum() / 40**2
    among, beside = (np.exp(-cdist(x, moments, "sqeuclidean") / scale) for x in (moments, new))
    wanted = (names == "b") - (names == "b").mean()
    expected = (names == "b").mean() + beside @ np.linalg.inv(among + 0.3 * np.eye(40)) @ wanted
    np.testing.assert_allclose(
        namer.likelihoods(new, moments), np.column_stack([1 - expected, expected]), atol=1e-4
    )


def test_hours_of_examples_are_thinned_but_keep_a_rare_name():
    names = np.array(["common"] * 100_000 + ["rare"] + ["other"] * 50_000)
    [rows] = naming.example_rows([np.arange(len(names)) / 30], [names])
    assert dict(zip(*np.unique(names[rows], return_counts=True), strict=True)) == {
        "common": 2000,
        "other": 1000,
        "rare": 1,
    }


def test_events_are_named_and_a_strange_one_has_the_least_confidence(library):
    events = gazejax.segment(shots("gbyr"), examples=library / "examples", fps=FPS)
    assert events.start_frame.tolist() == [0, 45, 90, 135]
    assert events.label[[0, 1, 3]].tolist() == ["g", "b", "r"]
    assert 0 < events.confidence[2] < events.confidence[[0, 1, 3]].min() - 0.1
    assert events.confidence.max() <= 1


def test_motion_tells_take_from_put(tmp_path):
    labelled(tmp_path / "one", reaches("tptp", 1), ["take", "put"] * 2)
    events = gazejax.segment(reaches("ptpt", 2), examples=tmp_path, fps=FPS, count=16)
    named = events.label.repeat(events.end_frame - events.start_frame)
    assert (named == np.repeat(["put", "take"] * 2, 32)).mean() > 0.85


def test_a_named_table_stays_a_prediction_until_its_edges_are_moved(command, library, tmp_path):
    out, copy = tmp_path / "out/new.events.csv", tmp_path / "copy.csv"
    words = ("segment", library / "new.mp4", "--examples", library / "examples", "--out", out)
    assert command(*words)[0] == 0
    table = pd.read_csv(out)
    assert list(table)[4:] == ["label", "surprise", "confidence"]
    assert "".join(table["label"]) == "gbrg"
    assert is_prediction(out) and is_prediction(shutil.copy(out, copy))
    table.drop(index=1).to_csv(copy, index=False)
    assert not is_prediction(copy)


def test_changed_examples_make_a_result_stale(command, library, tmp_path):
    examples = shutil.copytree(library / "examples", tmp_path / "examples")
    words = ("segment", library / "new.mp4", "--examples", examples, "--out", tmp_path / "new.csv")
    command(*words)
    for table in examples.glob("*.csv"):
        table.write_text(table.read_text().replace(",g", ",green"))
    command(*words)
    assert pd.read_csv(tmp_path / "new.csv")["label"].tolist() == ["green", "b", "r", "green"]


def test_evaluate_scores_the_names_and_leaves_the_examples_out(library):
    scores = gazejax.evaluate(library, examples=library / "examples")
    row = scores.events.loc["surprise-deep"]
    assert (row["recordings"], row["clustered_accuracy"], row["boundary_f1"]) == (1, 1, 1)
    assert any("learnt from them" in note for note in scores.notes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "surprise"}, "applies only to surprise-deep"),
        ({"groups": 3}, "--groups does not apply"),
        ({"streaming": True}, "--streaming does not apply"),
        ({"examples": "nowhere"}, "--examples: nowhere: no such file"),
    ],
)
def test_examples_that_cannot_be_used_are_refused(library, options, cause):
    with pytest.raises(InputError, match=cause):
        gazejax.segment(shots("r"), fps=FPS, **{"examples": library / "examples", **options})


def test_one_name_is_too_few(tmp_path):
    labelled(tmp_path / "one", shots("r"), "r")
    with pytest.raises(InputError, match="two or more names"):
        gazejax.segment(shots("r"), fps=FPS, examples=tmp_path)
