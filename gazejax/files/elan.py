"""ELAN's annotation files (EAF 2.8), of which gazejax writes and reads one tier."""

import hashlib
import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pympi import Eaf

from gazejax.errors import InputError
from gazejax.files.outputs import writing
from gazejax.files.paths import PathLike, listed, printable

TIER = "events"
"""The tier that gazejax writes, and the one that it reads if a file has several."""

_AS_PREDICTED = "gazejax.predicted"
"""A property of the document, which ELAN keeps: the digest of the tier as it was predicted."""
_MEDIA_TYPES = {".mp4": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg"}


class Annotation(NamedTuple):
    """One labelled stretch of a tier, in ELAN's unit of time."""

    start_ms: int
    end_ms: int
    label: str


class Tier(NamedTuple):
    """The events of an ELAN file, timed from the start of its video."""

    annotations: list[Annotation]
    predicted: bool
    """Whether they are still just as gazejax predicted them."""


class UnclearTier(InputError):
    """An ELAN file is sound, but none of its tiers is evidently the one with events."""


def write_eaf(
    path: PathLike, annotations: Iterable[Annotation], video: Path | None, force: bool = False
) -> None:
    """Saves predicted events as a document that ELAN opens together with the video."""
    document = Eaf(author="gazejax")
    document.rename_tier("default", TIER)
    # ELAN has no place for an event that is shorter than a millisecond.
    kept = [each for each in annotations if each.start_ms < each.end_ms]
    for annotation in kept:
        document.add_annotation(TIER, *annotation)
    document.properties = [
        ("lastUsedAnnotationId", document.maxaid),
        (_AS_PREDICTED, _digest(kept)),
    ]
    # The footage's date, so that the same input gives the same file.
    date = datetime.fromtimestamp(video.stat().st_mtime if video else 0, UTC)
    document.adocument["DATE"] = date.isoformat(timespec="seconds")
    document.header["TIME_UNITS"] = "milliseconds"
    if video:
        # ELAN takes these addresses letter for letter, so %20 would not stand for a space.
        relative = Path(os.path.relpath(video, Path(path).parent)).as_posix()
        document.add_linked_file(
            printable(f"file:///{video.resolve().as_posix().lstrip('/')}"),
            printable(relative if relative.startswith("../") else f"./{relative}"),
            _MEDIA_TYPES.get(video.suffix.lower(), "video/*"),
        )
    with writing(path, force) as scratch:
        document.to_file(scratch)


def read_eaf(path: Path) -> Tier:
    """Reads the tier named `events` or, failing that, the only tier that has annotations."""
    try:
        document = Eaf(path.absolute(), suppress_version_warning=True)
        tiers = {name: _aligned(document, name) for name in document.get_tier_names()}
    except OSError:
        raise
    except Exception as error:  # pympi raises the bare class for text that is not XML.
        raise InputError(f"{path}: is not an ELAN file, or is cut short") from error
    filled = [name for name, annotations in tiers.items() if annotations]
    chosen = [name for name in filled if name.strip().lower() == TIER] or filled
    if not chosen:
        raise UnclearTier(f"{path}: holds no events")
    if len(chosen) > 1:
        raise UnclearTier(f"{path}: has the tiers {listed(chosen)}; name the one to read {TIER!r}")
    annotations, origin_ms = tiers[chosen[0]], _origin_ms(document)
    return Tier(
        [Annotation(start + origin_ms, end + origin_ms, text) for start, end, text in annotations],
        predicted=(_AS_PREDICTED, _digest(annotations)) in document.properties,
    )


def _aligned(document: Eaf, tier: str) -> list[Annotation]:
    """A tier's annotations in order, without those that a person has not yet given a time."""
    rows = (row[:3] for row in document.get_annotation_data_for_tier(tier))
    return sorted(Annotation(*row) for row in rows if None not in row[:2])


def _origin_ms(document: Eaf) -> int:
    """The time in the video at which the tiers begin, if it was synchronised with other media."""
    videos = (each for each in document.media_descriptors if "video" in each.get("MIME_TYPE", ""))
    return next((int(each.get("TIME_ORIGIN", 0)) for each in videos), 0)


def _digest(annotations: list[Annotation]) -> str:
    return hashlib.sha256(json.dumps(annotations).encode()).hexdigest()[:16]
