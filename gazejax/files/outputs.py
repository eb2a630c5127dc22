"""The kinds of file that the commands write: how each is named, known again, and replaced."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gazejax.errors import InputError


class Kind(NamedTuple):
    suffix: str
    beginnings: tuple[bytes, ...] = ()
    """What such a file begins with, if it is text."""


GAZE = Kind(".csv", (b"frame,time_s,x_px,y_px,confidence,surprise\n",))
EVENTS = Kind(".csv", (b"start_frame,end_frame,start_s,end_s,label,surprise\n",))
ANTICIPATION = Kind(".csv", (b"frame,time_s,horizon,x_px,y_px\n",))
CONVERTED = Kind(".csv", (b"frame,time_s,x_px,y_px\n", b"frame,time_s,x_px,y_px,fixation\n"))
ELAN = Kind(".txt", (b"events\t",))
CHAPTERS = Kind(".vtt", (b"WEBVTT\n\n1\n",))
PICTURE, OVERLAY = Kind(".png"), Kind(".mp4")

_TOO_SMALL_FOR_FOOTAGE = 256


def is_prediction(path: Path) -> bool:
    """Whether gazejax predicted this table, which is no truth and can be made again."""
    predicted = GAZE.beginnings + EVENTS.beginnings + ANTICIPATION.beginnings + ELAN.beginnings
    return _beginning(path).startswith(predicted)


def output_path(flag: str, target: str, name: str, kind: Kind, several: bool) -> Path:
    """Where one input's file goes."""
    path, suffix = Path(target), Path(f"_{kind.suffix}").suffix
    is_folder = path.is_dir() or target.endswith(("/", os.sep))
    if several and not is_folder and (path.exists() or path.suffix.lower() == suffix):
        raise InputError(f"--{flag} {target}: with several inputs this must be a folder")
    if several or is_folder:
        return path / f"{name}{kind.suffix}"
    # A slip such as `--out second.mp4` must not cost a video.
    if path.suffix.lower() != suffix and (path.exists() or not kind.beginnings):
        raise InputError(f"--{flag} {target}: must be a {suffix} file, or a folder that ends in /")
    return path


def spare(path: Path, kind: Kind, target: str) -> None:
    """Refuses to replace footage or recorded data, and in a folder another command's results."""
    if not path.is_file():
        return
    if kind == OVERLAY:
        from gazejax.video.container import is_own_video

        precious = path.stat().st_size > _TOO_SMALL_FOR_FOOTAGE and not is_own_video(path)
    else:
        beginning = _beginning(path)
        holds_rows = bool(kind.beginnings) and len(re.findall(rb"[,;\t\n]", beginning)) > 2
        named_result = path == Path(target) and is_prediction(path)
        precious = holds_rows and not (beginning.startswith(kind.beginnings) or named_result)
    if precious:
        raise InputError(f"{path}: was not made by this command; delete it or choose another name")


def output_names(inputs: Sequence[Path]) -> list[str]:
    """Each input's stem, or as much more of its path as tells it from the others."""
    paths = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (links keep their names)
    root = os.path.commonpath([path.parent for path in paths])
    names = [path.name if path.is_dir() else path.stem for path in paths]
    for keep_suffix in (False, True):
        counts = Counter(name.lower() for name in names)
        for index, path in enumerate(paths):
            if counts[names[index].lower()] > 1:
                longer = path if keep_suffix else path.with_suffix("")
                names[index] = "-".join(longer.relative_to(root).parts)
    return names


def _beginning(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
