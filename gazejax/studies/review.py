"""The review page of one video or recording, made as a study makes each of its own."""

import warnings
from pathlib import Path

from gazejax.errors import InputError, InputWarning
from gazejax.files import Origin, Output, PathLike, check_outputs
from gazejax.recordings import ReadOptions
from gazejax.recordings.readers.plain import labelled
from gazejax.studies.answers import Plan, answer
from gazejax.studies.cache import Cache
from gazejax.studies.corrections import Corrections
from gazejax.studies.footage import Footage, find_footage
from gazejax.studies.things.boxes import read_boxes
from gazejax.studies.things.describers import Tokens
from gazejax.studies.things.lessons import lessons_from
from gazejax.studies.watching import Models, watch
from gazejax.viz.review import SavePlaces

_CACHE = ".gazejax-cache"


def review(
    source: PathLike,
    out: PathLike,
    *,
    events: PathLike | None = None,
    things: PathLike | None = None,
    model: str | None = None,
    checkpoint: PathLike | None = None,
    params: PathLike | None = None,
    fov_deg: float | None = None,
    fisheye: bool = False,
    fps: float | None = None,
    offset_s: float = 0.0,
    force: bool = False,
    progress: bool = False,
) -> str | None:
    """Writes a page on which to check one video's gaze, correct its events and mark its things.

    It shows recorded gaze where there is some, and a person's events where there are any. What
    the models find is kept beside the page, so writing it again after edits decodes nothing.

    Args:
        source: a video, a folder of numbered pictures, or a tracker's recording.
        out: the HTML file to write.
        events: an events CSV or ELAN file, in place of any that lies beside the video.
        things: a things CSV, whose things are then found in the video and drawn on it.
        model: the gaze model, for video without recorded gaze.
        checkpoint: a training workdir or exported weights, for the trained models.
        params: constants from `gazejax calibrate`.
        fov_deg, fisheye, fps, offset_s: for a recording that does not say, as in `study`.
        force: replaces the file even if gazejax did not write it.
        progress: shows a bar on a terminal.

    Returns:
        Where the video broke, if it did.

    Example:
        >>> from gazejax.studies.demo import save_scene
        >>> from gazejax.video import synthetic
        >>> save_scene(Path("play"), synthetic.scene(0, 2, 15, (96, 72)), tracked=True)
        >>> review("play.mp4", "play.html")
        >>> Path("play.html").exists()
        True
    """
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out}: must be a .html file")
    models = Models.chosen(model, checkpoint, params, encoding=bool(things))
    reading = ReadOptions(fov_deg, offset_s, fps=fps, fisheye=fisheye)
    cache = Cache(Path(out).parent / _CACHE)
    footage = _only_footage(Path(source), reading, cache)
    places = SavePlaces.beside(footage.video, Path(things) if things else None)
    settings = {"model": model, "events": events, "things": things}
    page = Output(Path(out), Origin("review", {footage.name: footage.video.files}, settings), force)
    check_outputs([page], footage.recording.files)
    corrections = _corrections(footage, Path(events) if events else None, places)

    # Boxes that lie where the page saves them are given to it, or saving would drop them.
    has_table = things or places.things.exists()
    boxes = read_boxes(places.things, [footage], reading.fps) if has_table else []
    plan = Plan(models, cache, 1, None, places.things, [box.row for box in boxes])
    if things and boxes:
        describer = Tokens()
        plan = plan._replace(describer=describer, lessons=lessons_from(boxes, describer, cache))
    watched = watch(footage, models, plan.describer, cache, progress)
    answer(footage, models.grouping([watched.event_features], None), page, plan, corrections)
    return str(watched.damage) or footage.recording.damage


def _only_footage(source: Path, reading: ReadOptions, cache: Cache) -> Footage:
    footage, failures, notes = find_footage([source], reading, cache.folder)
    if len(footage) > 1:
        raise InputError(
            f"{source}: holds {len(footage)} recordings; `gazejax study` takes several"
        )
    if not footage:
        raise InputError("; ".join(failures or notes or [f"{source}: has no video"]))
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=3)
    return footage[0]


def _corrections(footage: Footage, events: Path | None, places: SavePlaces) -> Corrections:
    """A person's events. Edits to a table that was named are saved under that table's name."""
    place = events if events and events.suffix.lower() == ".csv" else places.events
    if found := labelled(footage.recording, events).events():
        return Corrections(place, footage.recording.time_s[found[0]], found[1])
    return Corrections(place)
