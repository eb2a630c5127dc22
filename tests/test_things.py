import numpy as np
import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image

import gazejax
from gazejax import InputError
from gazejax.networks.encoders import ENCODERS
from gazejax.studies import looking
from gazejax.studies.cache import Cache
from gazejax.studies.things import finder
from gazejax.studies.things.boxes import Box
from gazejax.studies.things.describers import CHANNELS, Colours
from gazejax.studies.things.lessons import NONE, lessons_from
from gazejax.studies.things.patches import pack, unpack
from gazejax.video import open_video, synthetic
from gazejax.viz.review import ExampleBox
from tests.helpers import encode, pixels_of

RED, PINK, BLUE = (240, 16, 16), (240, 16, 80), (16, 16, 240)
LEFT, MIDDLE, RIGHT = ((x, 30, x + 24, 54) for x in (8, 44, 80))


def test_two_bits_keep_a_vectors_direction_and_length(rng):
    vectors = rng.normal(size=(2, 5, 7, CHANNELS)) * rng.uniform(0.2, 3, CHANNELS) + 1
    vectors[0, 0, 0] = 10 * rng.normal(size=CHANNELS)
    unit = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    records = pack(vectors, np.array([3, 9]))
    restored = unpack(records)
    assert records["frame"].tolist() == [3, 9] and records["levels"].nbytes == vectors.size / 4
    np.testing.assert_allclose((restored * unit).sum(axis=-1), 1, atol=0.15)
    assert np.linalg.norm(restored - unit, axis=-1).mean() < 0.4


@pytest.fixture(scope="module")
def found_with(tmp_path_factory):
    """Teaches from boxes on a film of three squares, and names the middle of each."""
    frames, folder = np.full((2, 84, 112, 3), 120, np.uint8), tmp_path_factory.mktemp("things")
    for (left, top, right, bottom), colour in zip(
        (LEFT, MIDDLE, RIGHT), (RED, PINK, BLUE), strict=True
    ):
        frames[:, top:bottom, left:right] = colour
    video = open_video(encode(folder / "squares.mp4", frames, fps=10))
    sample = unpack(pack(Colours().of_picture(frames[0])[None], np.zeros(1)))

    def teach(*rows):
        boxes = [
            Box(ExampleBox(name, folder, at_s, *edges), video, at_s) for name, at_s, edges in rows
        ]
        lessons = lessons_from(boxes, Colours(), Cache(folder))
        leads = finder.fit(lessons, sample).leads(sample)[0, 10, [5, 14, 23]]
        return [lessons.names[each.argmax()] if each.max() > 0 else None for each in leads]

    return teach


def test_a_box_named_other_takes_a_look_alike_away(found_with):
    assert found_with(("red", 0, LEFT), ("other", 0.1, MIDDLE)) == ["red", None, None]


def test_a_thing_need_not_be_boxed_in_a_frame_that_was_marked_for_another(found_with):
    assert found_with(("red", 0, LEFT), ("blue", 0.1, RIGHT))[::2] == ["red", "blue"]


def test_a_thing_that_another_covers_is_refused(found_with):
    with pytest.raises(InputError, match="'red' are wholly covered"):
        found_with(("red", 0, LEFT), ("blue", 0, LEFT))


def sightings(columns_by_glance, every_frames):
    """One thing, which fills a whole column of a 10 × 10 grid in each glance."""
    leads = np.where(np.arange(10) == np.array(columns_by_glance)[:, None, None], 16, -16)
    leads = leads.repeat(10, axis=1).astype(np.int8)
    return looking.Sightings(np.arange(len(leads)) * every_frames, leads, np.zeros_like(leads))


def test_gaze_that_follows_a_thing_between_glances_stays_on_it():
    seen, frame = sightings([0, 4, 8], every_frames=10), np.arange(21)
    xy = np.column_stack([0.05 + 0.04 * frame, np.full(21, 0.5)])
    xy[13:15] = 0.05  # A look elsewhere, too short for any glance to fall in it.
    looks = looking.looks_of_points(seen, 1, np.arange(22) / 30, xy)
    assert np.flatnonzero(looks.shares[:, 0] == 0).tolist() == [13, 14]


def test_predicted_dwell_is_the_maps_mass_and_short_visits_are_dropped():
    seen = sightings([0] * 12, every_frames=5)
    mass = np.array([0.8, 0.1, 0.1, 0.1, *[0.8] * 4, *[0.1] * 4])
    maps = np.zeros((12, 5, 5))
    maps[:, 2, 0], maps[:, 2, 4] = mass, 1 - mass  # The thing fills half of the first column.
    looks = looking.looks_of_maps(seen, 1, np.arange(61) / 15, np.arange(12) / 3, maps)
    np.testing.assert_allclose(looks.shares[::5, 0], mass / 2, rtol=1e-5)
    assert looking.stretches(looks.visited).tolist() == [[18, 38]]
    assert looks.visited[0] == NONE


def test_dinov2_finds_a_picture_again_larger_and_darker(tmp_path):
    try:
        ENCODERS["dinov2"].weights.path()
    except InputError as error:
        pytest.skip(str(error))
    frames = pixels_of(synthetic.scene(0, 1, 3, (320, 240)).video)
    with get_sample_data("grace_hopper.jpg") as file:
        portrait = Image.open(file).convert("RGB")
    frames[0, 20:90, 20:80] = portrait.resize((60, 70))
    frames[1, 100:205, 200:290] = np.asarray(portrait.resize((90, 105))) * 0.6
    encode(tmp_path / "a.mp4", frames, fps=3)
    (tmp_path / "a.csv").write_text("frame,x_px,y_px\n0,250,150\n1,250,150\n2,250,150\n")
    (tmp_path / "things.csv").write_text(
        "thing,video,time_s,left_px,top_px,right_px,bottom_px\nface,a.mp4,0,20,20,80,90\n"
    )
    study = gazejax.study(tmp_path / "a.mp4", tmp_path)
    assert study.visits[["start_frame", "end_frame"]].to_numpy().tolist() == [[1, 2]]
    assert study.dwell.in_view_s[0] == pytest.approx(2 / 3)
