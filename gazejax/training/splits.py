"""Which recordings a run learns from, which it chooses its weights on, and which it only scores."""

from collections.abc import Callable, Sequence

import numpy as np

from gazejax.recordings import Recording, Truth

CHOOSING_SHARE = 0.2
"""How much of the training data is set aside to choose the best weights on."""


def grouping(recordings: Sequence[Recording]) -> Callable[[Recording], str]:
    """What a split must not divide: a person or, if there is only one, a session."""
    by_person = len({each.person for each in recordings} - {None}) > 1
    return lambda each: (by_person and each.person) or each.session_name


def hold_out(
    recordings: Sequence[Recording], truth: Truth | None, share: float, seed: int
) -> tuple[list[Recording], list[Recording]]:
    """Holds out a share of the groups that have the truth, if one is named, or else of all.

    Other video follows its group. Returns what is kept, and what is held out.
    """
    labelled = [each for each in recordings if not truth or each.has(truth)]
    group = grouping(labelled)
    groups = sorted(set(map(group, labelled)))
    count = min(max(round(share * len(groups)), 1), len(groups) - 1) if share and groups else 0
    held = set(np.random.default_rng(seed).permutation(groups)[:count])
    return [r for r in recordings if group(r) not in held], [
        r for r in recordings if group(r) in held
    ]


def choosing_from(recordings: Sequence[Recording], taught: bool, seed: int) -> list[int]:
    """Gives, for each recording, the row from which it serves to choose weights and not to learn.

    That is 0 for a share of the groups, and the recording's length for the rest. With only one
    group it is where the last share of each recording's targets begins. If `taught`, a teacher
    gives targets to the video that has no gaze, and a share of that is set aside too.
    """
    with_gaze = [each for each in recordings if each.has("gaze")]
    without = [each for each in recordings if taught and not each.has("gaze")]
    rows = {each: len(each) for each in recordings}
    for kind in (with_gaze, without):
        held = hold_out(kind, None, CHOOSING_SHARE, seed)[1]
        rows |= dict.fromkeys(held, 0) if held else {each: _last_share(each) for each in kind}
    return list(rows.values())


def _last_share(recording: Recording) -> int:
    targets = np.flatnonzero(recording.valid | (not recording.has("gaze")))
    count = int(CHOOSING_SHARE * len(targets))
    return int(targets[-count]) if count else len(recording)
