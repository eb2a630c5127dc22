"""Finding the events that a person has corrected, which take the place of predicted ones."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.files.paths import listed
from gazejax.recordings.actions import read_event_starts
from gazejax.recordings.predictions import is_prediction
from gazejax.studies.footage import Footage
from gazejax.times import nearest

_SUFFIX = ".events.csv"


class Corrections(NamedTuple):
    """A recording's events as a person gave them, and where the next edits belong."""

    place: Path
    """Where the review page asks for its events to be saved."""
    start_s: np.ndarray | None = None
    """None if nobody has corrected this recording."""
    labels: np.ndarray | None = None
    assumptions: tuple[str, ...] = ()

    def labels_at(self, times_s: np.ndarray) -> np.ndarray:
        """Gives the label of the event in which each of a video's frames lies."""
        assert self.start_s is not None and self.labels is not None
        lengths = np.diff(nearest(times_s, self.start_s)[1:], prepend=0, append=len(times_s))
        return self.labels.repeat(lengths)


def corrections_of(footage: Footage, page: Path) -> Corrections:
    """Reads the events that came with a recording, or those that lie beside its review page.

    If there are both, those that were saved last are used.
    """
    recording, by_page = footage.recording, page.with_suffix(_SUFFIX)
    events, place = recording.events(), by_page
    assumptions: tuple[str, ...] = ()
    by_video = [file for file in recording.files if file.name.lower().endswith((_SUFFIX, ".eaf"))]
    if by_page.is_file() and not is_prediction(by_page):
        used = max([by_page, *by_video], key=lambda file: file.stat().st_mtime_ns)
        if by_video:
            where = "review page" if used == by_page else "video"
            assumptions = (f"Of its two files of events, the newer, beside its {where}, is used.",)
        if used == by_page:
            events, by_video = read_event_starts(by_page, recording.time_s), []
    if events is None:
        return Corrections(place)
    place = next((file for file in by_video if file.name.endswith(_SUFFIX)), place)
    return Corrections(place, recording.time_s[events[0]], events[1], assumptions)


def unused_corrections(folder: Path, pages: Iterable[Path]) -> list[str]:
    """Gives a line about any events in the review pages' folder that belong to no page.

    They are left behind when footage is renamed, or when a browser numbers a second download.
    """
    used = {page.with_suffix(_SUFFIX) for page in pages}
    unused = sorted(set(folder.rglob("[!.]*.events*.csv")) - used)
    kind = f"events that are not saved as NAME{_SUFFIX} beside the page of a recording"
    return [f"passed over {kind}: {listed(unused)}"] if unused else []
