"""Checks on real recordings, which need GAZEJAX_TEST_DATA."""

import dataclasses

import numpy as np
import pytest

import gazejax
from gazejax.files.delimited import Table
from gazejax.metrics.gaze import angular_error_deg
from gazejax.models.events.boundaries import SurpriseEvents
from gazejax.recordings import ReadOptions, open_recordings
from tests.helpers import pixels_of

CENTRE_DEG = {"gaze/gtea-gaze": 13.5, "gaze/tobii-g3": 9.7, "gaze/neon": 18.2, "stills": 12.3}


def test_everything_opens(real_data):
    found, failures, notes = open_recordings(real_data)
    assert not failures
    assert len({recording.format for recording in found}) == 12
    assert "EGTEA Gaze+: gaze is here for 8 of 86 sessions" in notes


@pytest.mark.parametrize(
    ("native", "plain"), [("tobii-g3", "tobii-g3/33d63c40.mp4"), ("neon-native", "neon/window.mp4")]
)
def test_trackers_agree_with_the_reference_alignment(real_data, native, plain):
    ours = gazejax.open_recording(real_data / "recordings" / native)
    np.testing.assert_allclose(
        ours.gaze_xy, gazejax.open_recording(real_data / "gaze" / plain).gaze_xy, atol=2e-4
    )


def test_the_lens_gives_the_angles_that_pupil_cloud_exported(real_data):
    folder = real_data / "formats/pupil-cloud-export"
    recording, table = gazejax.open_recording(folder), Table(folder / "gaze.csv", "gaze_x_px")
    xy = table.points("gaze_x_px", "gaze_y_px") / recording.camera.size_px
    x, y, z = recording.camera.lens.rays(xy).T
    ours_deg = np.degrees([np.arctan2(x, z), -np.arcsin(y)]).T
    np.testing.assert_allclose(ours_deg, table.points("azimuth_deg", "elevation_deg"), atol=0.02)
    assert not recording.valid[:27].any() and recording.valid[27:40].all()  # Its grey filler.


def test_pupil_gaze_lands_on_the_burned_in_marker(real_data):
    recording = gazejax.open_recording(real_data / "recordings/pupil-player-export")
    assert recording.shows_marker
    columns, rows = recording.gaze_px.astype(int).T
    red, green, blue = pixels_of(recording.video)[np.arange(len(rows)), rows, columns].astype(int).T
    assert (np.maximum(red, green) - blue > 30).mean() > 0.9


@pytest.mark.parametrize("source", CENTRE_DEG)
def test_the_centre_has_its_reference_score(real_data, source):
    error_deg = gazejax.evaluate(real_data / source, "center").gaze["error_deg"]
    assert error_deg["center"] == pytest.approx(CENTRE_DEG[source], abs=0.1)


def test_the_two_published_geometries_on_ost(real_data):
    found = open_recordings(real_data / "formats/ost", ReadOptions(split="test")).recordings
    in_dfg = gazejax.evaluate(found, protocol="dfg").gaze.loc["center"]
    assert (in_dfg["frames_scored"], round(in_dfg["error_deg"], 2)) == (2194, 11.46)
    # Huang's rules would hold gaze through the unlabelled frames, so drop those first.
    labelled = [
        dataclasses.replace(
            r, time_s=r.time_s[r.valid], gaze_px=r.gaze_px[r.valid], outside_split=None
        )
        for r in found
    ]
    assert (
        round(gazejax.evaluate(labelled, protocol="huang").gaze["error_deg"]["center"], 2) == 13.74
    )


def test_the_default_beats_the_centre_on_every_source(real_data):
    relative = [
        gazejax.evaluate(real_data / source).gaze["error_deg"]["surprise"] / centre_deg
        for source, centre_deg in CENTRE_DEG.items()
    ]
    assert max(relative) < 1 and np.mean(relative) <= 0.70


@pytest.mark.parametrize("source", ["gtea-gaze/video001_ac4", "tobii-g3/33d63c40", "neon/window"])
def test_half_the_size_or_frame_rate_gives_nearly_the_same_track(real_data, source):
    recording = gazejax.open_recording(real_data / f"gaze/{source}.mp4")
    frames, fps, camera = pixels_of(recording.video), recording.video.fps, recording.camera

    def track(frames, fps):
        return gazejax.predict(frames, fps=fps, fov_deg=camera.fov_deg).xy_px / frames.shape[2:0:-1]

    whole = track(frames, fps)
    assert angular_error_deg(track(frames[:, ::2, ::2], fps), whole, camera.lens).mean() < 2
    assert angular_error_deg(track(frames[::2], fps / 2), whole[::2], camera.lens).mean() < 2


def test_events_reach_a_change_point_method_that_knows_the_count(real_data):
    models = {"surprise": SurpriseEvents(), "streaming": SurpriseEvents(streaming=True)}
    table = gazejax.evaluate(real_data / "events", models).events
    assert (
        table["boundary_f1"]["surprise"] >= 0.63 and table["segment_accuracy"]["surprise"] >= 0.69
    )
    assert table["boundary_f1"]["streaming"] >= 0.55
    assert table.loc["even-cuts", ["boundary_f1", "segment_accuracy"]].tolist() == pytest.approx(
        [0.32, 0.507], abs=0.005
    )
