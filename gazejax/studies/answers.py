"""From what was kept of one video to its rows of the tables, and to its review page."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.camera import Camera
from gazejax.files import Output, printable
from gazejax.models.events.deep import DeepEvents
from gazejax.studies import looking, naming
from gazejax.studies.cache import Cache
from gazejax.studies.corrections import Corrections, corrections_of
from gazejax.studies.footage import Footage
from gazejax.studies.tables import Identity, Tables, tabulate
from gazejax.studies.things.describers import Describer
from gazejax.studies.things.lessons import Lessons
from gazejax.studies.watching import Models, Watched, patches_of, watch
from gazejax.times import nearest
from gazejax.viz import review
from gazejax.viz.marks import radius_boxes
from gazejax.viz.study import STRIP_STEPS


class Plan(NamedTuple):
    """All that a study's recordings share. It is sent to every process that works on them."""

    models: Models
    cache: Cache
    participant_level: int
    index_page: Path | None
    things_table: Path
    """The things CSV or, if there is none yet, where the review pages ask for it to be saved."""
    boxes: Sequence[review.ExampleBox] = ()
    describer: Describer | None = None
    """None in a study without things, as `lessons` is."""
    lessons: Lessons | None = None
    taught: DeepEvents | None = None
    """The model that names events after examples, if there are any."""


class Answer(NamedTuple):
    """What a study learnt from one recording."""

    tables: Tables
    strip: np.ndarray
    """(steps, things): the share of each of some equal steps of time that went to each thing."""


def answer(
    footage: Footage,
    groups: np.ndarray,
    page: Output,
    plan: Plan,
    corrections: Corrections | None = None,
) -> Answer:
    """Measures a recording that has been watched, and writes its review page.

    `groups` numbers its predicted events, for when neither examples nor a person name them.
    `corrections` takes the place of those that a study would look for.
    """
    watched = watch(footage, plan.models, plan.describer, plan.cache)
    recording, edges_s = footage.recording, watched.edges_s
    time_s, recorded = edges_s[:-1], footage.has_recorded_gaze
    given_px = recording.gaze_px[recording.rows_at(time_s)]
    xy = given_px / recording.camera.size_px if recorded else watched.gaze_xy

    corrections = corrections or corrections_of(footage, page.path)
    events = review.ReviewEvents(watched.event_starts, list(map(str, groups)))
    if corrections.start_s is not None and corrections.labels is not None:
        starts, kept = np.unique(nearest(time_s, corrections.start_s), return_index=True)
        events = review.ReviewEvents(starts, corrections.labels[kept], corrected=True)
    elif plan.taught:
        events = review.ReviewEvents(*naming.named(footage.video, plan.cache, plan.taught))

    names, looks, seen = [], looking.Looks.at_nothing(len(time_s)), None
    if plan.lessons and plan.describer:
        names = plan.lessons.names
        seen = looking.sight(patches_of(footage, plan.describer, plan.cache), plan.lessons)
        looks = _looks(seen, len(names), watched, xy, recorded)

    who = Identity(
        printable(footage.name),
        printable(footage.participant(plan.participant_level)),
        "recorded" if recorded else "predicted",
    )
    facts = _facts(footage, watched, xy, events, corrections.assumptions, plan.models)
    tables = tabulate(who, facts, edges_s, events, looks, names)

    visits = [review.Visit(*row) for row in tables.visits[["thing", "start_s", "end_s"]].to_numpy()]
    places = review.SavePlaces.beside(footage.video, plan.things_table)
    review.write_review(
        page,
        footage.video,
        review.ReviewGaze(
            time_s,
            xy * recording.camera.size_px,
            predicted=not recorded,
            radius_px=None if recorded else _radius_px(xy, watched.radius_deg, recording.camera),
        ),
        events,
        things=seen and review.ReviewThings(names, time_s[seen.frames], seen.grid, visits),
        boxes=plan.boxes,
        looks_px=None if recorded else given_px,
        places=places._replace(events=corrections.place),
        title=footage.name,
        study_page=plan.index_page,
    )
    return Answer(tables, _strip(edges_s, looks.shares))


def _looks(
    seen: looking.Sightings, things: int, watched: Watched, xy: np.ndarray, recorded: bool
) -> looking.Looks:
    if len(watched.maps):
        return looking.looks_of_maps(seen, things, watched.edges_s, watched.maps_s, watched.maps)
    looks = looking.looks_of_points(seen, things, watched.edges_s, xy)
    return looks if recorded else looks.without_short_visits(watched.edges_s)


def _facts(
    footage: Footage,
    watched: Watched,
    xy: np.ndarray,
    events: review.ReviewEvents,
    assumptions: Sequence[str],
    models: Models,
) -> dict[str, object]:
    """The recording's row of `recordings.csv`."""
    recording, durations_s = footage.recording, np.diff(watched.edges_s)
    assumptions = [*recording.assumptions, *assumptions]
    if not footage.has_recorded_gaze and recording.gaze_source:
        assumptions.append(f"{recording.gaze_source} has too few points to be a tracker's record.")
    if watched.damage or recording.damage:
        assumptions.append("Its video is damaged, and only the frames that decode are counted.")
    source = recording.gaze_source or recording.format
    radii_deg = watched.radius_deg[np.isfinite(watched.radius_deg)]
    return {
        "duration_s": durations_s.sum(),
        "frames": len(durations_s),
        "coverage": np.average(np.isfinite(xy[:, 0]), weights=durations_s),
        "radius_deg": float(np.median(radii_deg)) if len(radii_deg) else np.nan,
        "head_motion_deg_per_s": watched.head_turn_deg / durations_s.sum(),
        "events": "corrected" if events.corrected else "predicted",
        "event_count": len(events.start_frame),
        "format": recording.format,
        "gaze_from": printable(source) if footage.has_recorded_gaze else models.gaze_name,
        "fov_deg": float(recording.camera.fov_deg),
        "assumptions": printable(" ".join(assumptions)),
    }


def _radius_px(xy: np.ndarray, radius_deg: np.ndarray, camera: Camera) -> np.ndarray:
    """The mean half-axis of the ellipse as which each radius appears through the lens."""
    return np.diff(radius_boxes(xy, radius_deg, camera), axis=1).mean(axis=(1, 2)) / 2


def _strip(edges_s: np.ndarray, shares: np.ndarray) -> np.ndarray:
    steps_s, step_s = np.linspace(edges_s[0], edges_s[-1], STRIP_STEPS + 1, retstep=True)
    strip = np.zeros((STRIP_STEPS, shares.shape[1]))
    for thing, share in enumerate(shares.T):
        until_s = np.append(0, np.cumsum(share * np.diff(edges_s)))
        strip[:, thing] = np.diff(np.interp(steps_s, edges_s, until_s)) / step_s
    return strip
