"""Which recordings are a fair test, and what their scores take for granted."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gazejax.evaluation.lineup import Lineup, members, needs_video
from gazejax.evaluation.protocols import Protocol
from gazejax.files.paths import listed
from gazejax.models.base import learnt_from
from gazejax.recordings import Collection, Recording
from gazejax.recordings.discovery import left_out_because, watchable
from gazejax.recordings.fingerprints import footage_id


def has_gaze(recording: Recording, rules: Protocol) -> bool:
    """Whether any frame has gaze that counts under a protocol."""
    return bool(np.isfinite(rules.truth(recording)).any())


def select(
    found: Collection, lineup: Lineup, rules: Protocol, with_training_data: bool
) -> list[Recording]:
    """Keeps the recordings on which every model can fairly be scored, so that all rows of a table
    share their frames. What is left out goes into the collection's notes and failures."""
    kept = []
    for recording in found.recordings:
        if has_gaze(recording, rules) or recording.actions is not None:
            kept.append(recording)
        else:
            found.failures.append(f"{recording.name}: no frame has gaze that can be scored")

    if needs_video(lineup):
        kept, reasons = watchable(kept)
        found.notes.extend(f"{reason}; `--model center` needs no picture" for reason in reasons)
    for name, known in {name: learnt_from(model) for name, model in members(lineup)}.items():
        if known is None:
            found.notes.append(
                f"{name} was fitted by an earlier version, which kept no list of its recordings, "
                "so they cannot be left out"
            )
        elif known and (seen := {each: each.name for each in kept if footage_id(each) in known}):
            if with_training_data:
                found.notes.append(f"{name} learnt from {len(seen)} of them, which flatters it")
            else:
                reason = f"{name} learnt from them; --with-training-data scores them anyway"
                found.notes.append(left_out_because(reason, [*seen.values()], len(kept)))
                kept = [each for each in kept if each not in seen]
    unflagged = sum(each.fixation is None and each.valid.any() for each in kept)
    if rules.frames == "fixating" and unflagged:
        found.notes.append(
            f"{unflagged} recording(s) mark no fixations, so all their gaze is scored"
        )
    return kept


def assumptions_of(recordings: Sequence[Recording]) -> list[str]:
    """Gives each distinct assumption once, with the recordings that rest on it."""
    names = defaultdict(list)
    for recording in recordings:
        for assumption in recording.assumptions:
            names[assumption.removesuffix(".")].append(recording.name)
    return [f"{assumption} ({listed(some)})" for assumption, some in names.items()]
