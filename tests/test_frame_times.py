"""Each frame gets the time at which it was taken, whatever became of the video, or a refusal."""

import numpy as np
import pytest

from gazejax import InputError
from gazejax.errors import DamagedVideo
from gazejax.recordings.frame_times import pair
from gazejax.video import open_video
from gazejax.video.container import VideoFile
from gazejax.video.parts import Part, VideoInParts
from tests.tracker_files import film

EVEN_S = np.arange(900) / 30
DROPPED = np.arange(60, 68)


@pytest.fixture(params=[0, 0.005], ids=["even", "jittered"])
def taken_s(request, rng):
    """When a camera took 900 frames."""
    return 40 + EVEN_S + rng.uniform(-request.param, request.param, 900)


def own_stamps(taken_s):
    return (taken_s - taken_s[0]).round(3)


@pytest.mark.parametrize("extra", [1, 2, 9, 45])
@pytest.mark.parametrize("stamps", [own_stamps, lambda taken_s: EVEN_S[: len(taken_s)]])
def test_extra_times_at_the_end_are_dropped(taken_s, extra, stamps):
    np.testing.assert_array_equal(pair(stamps(taken_s[:-extra]), taken_s).clock_s, taken_s[:-extra])


def test_frames_past_the_last_time_have_none(taken_s):
    expected_s = np.append(taken_s[:-5], [np.nan] * 5)
    np.testing.assert_array_equal(pair(own_stamps(taken_s), taken_s[:-5]).clock_s, expected_s)


@pytest.mark.parametrize("filled", [1, 2, 8])
@pytest.mark.parametrize("extra", [0, 1, 3, 8])
def test_frames_that_a_copy_filled_in_shift_nothing(taken_s, filled, extra):
    dropped = DROPPED[:filled]
    expected_s = np.where(np.isin(np.arange(900), dropped), np.nan, taken_s)[: 900 - extra]
    clock_s = pair(
        EVEN_S[: 900 - extra],
        np.delete(taken_s, dropped),
        repeats=lambda *run: run == (dropped[0], dropped[-1]),
    ).clock_s
    np.testing.assert_array_equal(clock_s, expected_s)


@pytest.mark.parametrize("extra", [0, 4])
def test_frames_that_the_video_lost_shift_nothing(taken_s, extra):
    kept_s = np.delete(taken_s, DROPPED)[: 892 - extra]
    np.testing.assert_array_equal(pair(own_stamps(kept_s), taken_s).clock_s, kept_s)


@pytest.mark.parametrize("fps", [15, 25, 29.97, 60])
def test_a_copy_at_another_rate_gets_the_closest_times(taken_s, fps):
    video_s = np.arange(0, 29.97, 1 / fps)
    assert np.abs(pair(video_s, taken_s).clock_s - 40 - video_s).max() < 0.03


def test_stamps_at_the_nominal_rate_pair_by_row(taken_s):
    listed_s = np.delete(taken_s, DROPPED)
    np.testing.assert_array_equal(pair(EVEN_S[:892], listed_s).clock_s, listed_s)
    clock_s, assumption = pair(EVEN_S[:891], listed_s)
    np.testing.assert_array_equal(clock_s, listed_s[:-1])
    assert "assumed" in assumption


def test_a_trimmed_copy_is_found_by_its_rhythm_and_refused_without_one(rng):
    taken_s = 40 + EVEN_S + rng.uniform(-0.005, 0.005, 900)
    clock_s, assumption = pair(own_stamps(taken_s[200:500]), taken_s)
    np.testing.assert_array_equal(clock_s, taken_s[200:500])
    assert assumption is None
    with pytest.raises(InputError, match="300 frames but 900 frame times, and nothing shows"):
        pair(EVEN_S[:300], taken_s)


@pytest.fixture
def parts(tmp_path):
    return [open_video(film(tmp_path / f"{number}.mp4", 10, 10)) for number in range(3)]


def test_parts_keep_their_pauses_and_follow_on_without_a_time(parts):
    video = VideoInParts.of([Part(parts[0], 7), Part(parts[1], 9), Part(parts[2])])
    expected_s = np.r_[0:10, 20:40] / 10
    np.testing.assert_allclose(video.times_s(), expected_s)
    np.testing.assert_allclose([picture.time_s for picture in video.pictures()], expected_s)


def test_a_range_decodes_only_the_parts_that_it_touches(parts, monkeypatch):
    video, decoded, pictures = VideoInParts.of([*map(Part, parts)]), [], VideoFile.pictures
    monkeypatch.setattr(
        VideoFile,
        "pictures",
        lambda part, **how: decoded.append(part.name) or pictures(part, **how),
    )
    numbers = [picture.number for picture in open_video(video, start_s=1.5, end_s=2).pictures()]
    assert (numbers, decoded) == ([15, 16, 17, 18, 19], [parts[1].name])


def test_the_parts_after_a_damaged_one_are_still_read(parts, tmp_path):
    path = film(tmp_path / "cut.mp4", 10, 40)
    path.write_bytes(path.read_bytes()[:-300])
    video, times_s = VideoInParts.of([Part(open_video(path), 0), Part(parts[0], 5)]), []
    with pytest.raises(DamagedVideo, match=r"cut\.mp4"):
        for picture in video.pictures():
            times_s.append(picture.time_s)
    np.testing.assert_allclose(times_s[-10:], 5 + np.arange(10) / 10)


def test_parts_of_different_sizes_are_refused(parts, tmp_path):
    other = open_video(film(tmp_path / "other.mp4", 10, 2, size=(32, 32)))
    with pytest.raises(InputError, match=r"other\.mp4: is 32×32, but the first part"):
        VideoInParts.of([Part(parts[0]), Part(other)])
