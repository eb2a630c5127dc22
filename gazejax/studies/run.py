"""A whole study: watch every video once, label events across them all, then answer for each."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazejax.batch import Task, Workers, run_tasks
from gazejax.errors import InputError, InputWarning
from gazejax.files import Origin, Output, PathLike, check_outputs
from gazejax.recordings import ReadOptions
from gazejax.studies import naming
from gazejax.studies.answers import Answer, Plan, answer
from gazejax.studies.cache import Cache
from gazejax.studies.corrections import Corrections, corrections_of, unused_corrections
from gazejax.studies.footage import Footage, Found, find_footage
from gazejax.studies.tables import Tables, write_table
from gazejax.studies.things.boxes import read_boxes
from gazejax.studies.things.describers import Describer, Tokens
from gazejax.studies.things.lessons import lessons_from
from gazejax.studies.watching import Models, watch
from gazejax.viz.study import write_study_page

_PAGES, _CACHE, _THINGS, _INDEX = "review", ".cache", "things.csv", "index.html"


@dataclass(frozen=True, eq=False)
class Study:
    """A study's answers, as the pandas tables that were also saved in its folder."""

    recordings: pd.DataFrame
    """A row per recording: its duration, coverage, head motion, events and assumptions."""
    events: pd.DataFrame
    """A row per event, with its times, its label and the dwell on each thing."""
    dwell: pd.DataFrame
    """A row per recording and thing."""
    visits: pd.DataFrame
    """A row per stretch of looking at one thing."""
    page: Path
    """The study at a glance, `index.html`."""
    failures: list[str]
    """A line for each input that is missing from the tables, or is in them only in part."""


def study(
    inputs: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    things: PathLike | None = None,
    examples: PathLike | None = None,
    model: str | None = None,
    checkpoint: PathLike | None = None,
    params: PathLike | None = None,
    participant_level: int = 1,
    fov_deg: float | None = None,
    fisheye: bool = False,
    fps: float | None = None,
    offset_s: float = 0.0,
    jobs: int | None = 1,
    scheduler: str | None = None,
    force: bool = False,
    progress: bool = False,
    describer: Describer | None = None,
) -> Study:
    """Says what was looked at, for how long and during which event, in a folder of footage.

    Recorded gaze is used where there is some, and a person's events where there are any. The
    tables, `index.html` and a review page for each recording are written in `out`. A second run
    decodes only new footage. Each input that is passed over or fails gets an `InputWarning`.

    Args:
        inputs: folders or files, with bare videos and trackers' recordings in any mixture.
        out: the study's folder, which may lie among the inputs.
        things: a CSV of example boxes. By default it is `things.csv` in `out`, if that exists.
        examples: videos with corrected events, after which `surprise-deep` names all others.
        model: the gaze model for videos without recorded gaze: by default `surprise` or, with
            things, `surprise-deep`. If that is asked for by name, it cuts the events too.
        checkpoint, params: for that model, as in `predict`.
        participant_level: which folder under `inputs` names the participant, counting from 1.
        fov_deg, fisheye: the lens of recordings that do not say. By default it is 80° wide.
        fps: the frame rate of folders of pictures.
        offset_s: is added to the times of recorded gaze.
        jobs: how many local processes to use. None means as many as pay.
        scheduler: the address of a Dask scheduler, to use its workers.
        force: replaces tables and pages even if someone has changed them.
        progress: shows a bar on a terminal.
        describer: what things are known by, if not by DINOv2's patch tokens.

    Example:
        >>> from gazejax.video import synthetic
        >>> from gazejax.studies.demo import save_scene
        >>> save_scene(Path("footage/P01/play"), synthetic.scene(0, 2, 15, (96, 72)), tracked=True)
        >>> study("footage", "results").recordings[["participant", "gaze", "duration_s"]]
          participant      gaze  duration_s
        0         P01  recorded         2.0
    """
    if participant_level < 1:
        raise InputError(f"--participant-level must be 1 or more, not {participant_level}")
    workers, folder = Workers(jobs, scheduler), Path(out).absolute()
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    reading = ReadOptions(fov_deg, offset_s, fps=fps, fisheye=fisheye)
    found = find_footage(list(map(Path, paths)), reading, folder / _PAGES)
    _warn_of(found.notes)
    if not found.footage:
        raise InputError("; ".join(found.failures) or "there is no video to study")

    table = Path(things).absolute() if things else folder / _THINGS
    origin = Origin("study", settings={"model": model, "things": things, "examples": examples})
    outputs, pages = _outputs(Output(folder, origin, force), found, table)
    _warn_of(unused := unused_corrections(folder / _PAGES, (page.path for page in pages.values())))
    boxes = read_boxes(table, found.footage, fps) if things or table.exists() else []
    encoding = bool(boxes) and not describer
    models = Models.chosen(model, checkpoint, params, encoding=encoding, examples=bool(examples))
    plan = Plan(models, Cache(folder / _CACHE), participant_level, folder / _INDEX, table)
    labelled = _examples(Path(examples), reading, found, pages, folder) if examples else []
    if boxes:
        describer = describer or Tokens()
        lessons = lessons_from(boxes, describer, plan.cache)
        plan = plan._replace(boxes=[box.row for box in boxes], describer=describer, lessons=lessons)
    if labelled:
        for each, _ in labelled:
            is_studied = any(each is other for other in found.footage)
            watch(each, models, plan.describer if is_studied else None, plan.cache, progress)
        plan = plan._replace(taught=naming.teach(labelled, plan.cache))

    answers, failures = _answers(found, pages, plan, workers, progress)
    if not answers:
        raise InputError("; ".join(failures))
    _warn_of(failures)
    tables = Tables.joined([each.tables for each in answers.values()])
    for name, rows in tables._asdict().items():
        write_table(outputs[f"{name}.csv"], rows)
    write_study_page(
        outputs[_INDEX],
        *tables[:3],
        strips=[each.strip for each in answers.values()],
        review_pages=[pages[name].path for name in answers],
        things_table=table,
        title=Path(os.path.commonpath([Path(path).resolve() for path in paths])).name,
        notes=[*failures, *found.notes, *unused],
    )
    return Study(*tables, outputs[_INDEX].path, failures)


def _outputs(
    folder: Output, found: Found, things_table: Path
) -> tuple[dict[str, Output], dict[str, Output]]:
    """The study's files by their names and the review pages by their recordings', all checked."""

    def made_from(footage: list[Footage]) -> Output:
        videos = {each.name: each.video.files for each in footage}
        return replace(folder, origin=replace(folder.origin, inputs=videos))

    whole, names = made_from(found.footage), [*(f"{name}.csv" for name in Tables._fields), _INDEX]
    # A recording that was in the tables, and that cannot be read now, must not hold up the rest.
    outputs = {name: replace(whole / name, in_folder=not found.failures) for name in names}
    pages = {each.name: made_from([each]) / _PAGES / f"{each.name}.html" for each in found.footage}
    read = [things_table, *(file for each in found.footage for file in each.recording.files)]
    check_outputs([*outputs.values(), *pages.values()], read)
    return outputs, pages


def _examples(
    path: Path, reading: ReadOptions, found: Found, pages: Mapping[str, Output], folder: Path
) -> list[tuple[Footage, Corrections]]:
    """The recordings whose video or page is under a path, and whose events a person has given."""
    own = {Path(each.video.name).resolve(): each for each in found.footage}
    given, labelled = find_footage([path], reading, folder / _PAGES), []
    chosen = {Path(each.video.name).resolve(): each for each in given.footage}
    by_page = {
        video: each
        for video, each in own.items()
        if pages[each.name].path.resolve().is_relative_to(path.resolve())
    }
    for video, each in (chosen | by_page).items():
        studied = own.get(video)
        page = pages[studied.name].path if studied else Path(each.video.name)
        if (corrections := corrections_of(studied or each, page)).labels is not None:
            labelled.append((studied or each, corrections))
    problems = [line for line in given.failures if line not in found.failures]
    if problems and (chosen or not by_page):  # The study's own folder need hold no footage.
        raise InputError(f"--examples: {problems[0]}")
    if not labelled:
        raise InputError(f"--examples: {path}: has no video whose events a person has named")
    return labelled


def _answers(
    found: Found, pages: Mapping[str, Output], plan: Plan, workers: Workers, progress: bool
) -> tuple[dict[str, Answer], list[str]]:
    """The answer of each recording that has one, and a line for each failure."""
    footage, failures = {each.name: each for each in found.footage}, list(found.failures)

    def each_of(works: Mapping[str, Callable[[], Any]], reads_video: bool) -> dict[str, Any]:
        tasks = [
            Task(name, work, footage[name].size_bytes if reads_video else 0)
            for name, work in works.items()
        ]
        outcomes = dict(zip(works, run_tasks(tasks, workers, progress), strict=True))
        failures.extend(each.failure for each in outcomes.values() if each.failure)
        return {name: each.result for name, each in outcomes.items() if not each.failure}

    light = plan._replace(boxes=(), lessons=None, taught=None)
    cuts = each_of({name: partial(_cut, each, light) for name, each in footage.items()}, True)
    if not cuts:
        return {}, failures
    features, damages = zip(*cuts.values(), strict=True)
    failures += [
        damage
        for name, damage in zip(cuts, damages, strict=True)
        if damage and not footage[name].recording.damage
    ]
    # Grouped together, so that a label means the same in every recording.
    groups = plan.models.grouping(features, None)
    by_recording = np.split(groups, np.cumsum(list(map(len, features)))[:-1])
    works = {
        name: partial(answer, footage[name], own, pages[name], plan)
        for name, own in zip(cuts, by_recording, strict=True)
    }
    return each_of(works, reads_video=bool(plan.lessons)), failures


def _cut(footage: Footage, plan: Plan) -> tuple[np.ndarray, str]:
    """Watches a video, and gives only its events' features and any line about damage."""
    watched = watch(footage, plan.models, plan.describer, plan.cache)
    return watched.event_features, str(watched.damage)


def _warn_of(lines: Iterable[str]) -> None:
    for line in lines:
        warnings.warn(line, InputWarning, stacklevel=3)
