"""Which recordings an experiment trains on, and which it tests on."""

from absl import flags

from experiments.common import SEED, Experiment, is_synthetic
from gazejax.errors import InputError
from gazejax.recordings import Recording, Truth
from gazejax.training.splits import grouping, hold_out

PUBLISHED = flags.DEFINE_string("published_split", None, "1, 2, ... Else people are held out.")

Halves = tuple[list[Recording], list[Recording]]


def train_and_test(
    experiment: Experiment, truth: Truth = "gaze", at_least: int = 1
) -> dict[str, Halves]:
    """Divides each source by its published split or, without that flag, by people."""
    if PUBLISHED.value and not is_synthetic():
        train, test = (experiment.sources(truth, at_least, part) for part in published_parts())
        return {name: (train[name], test[name]) for name in train}
    sources = experiment.sources(truth, at_least)
    return {name: halves(name, group, truth) for name, group in sources.items()}


def published_parts() -> tuple[str, str]:
    """Gives the readers' names for the two parts of the split that --published_split numbers."""
    number = "" if PUBLISHED.value == "1" else PUBLISHED.value  # A lone split has no number.
    return f"train{number}", f"test{number}"


def halves(name: str, recordings: list[Recording], truth: Truth = "gaze") -> Halves:
    """Holds out a quarter of a source's people or, if it has only one, of its sessions."""
    train, test = hold_out(recordings, truth, 0.25, SEED.value)
    if not test:
        raise InputError(
            f"{name}: needs two recordings or more, to train on one and test on another"
        )
    return train, test


def folds(name: str, recordings: list[Recording], count: int) -> list[Halves]:
    """Deals a source's people, or else its sessions, into parts that are each tested on once."""
    group = grouping(recordings)
    groups = sorted(set(map(group, recordings)))
    if len(groups) < count:
        raise InputError(f"{name}: has {len(groups)} people or sessions, too few for {count} folds")
    parts = [[r for r in recordings if group(r) in groups[first::count]] for first in range(count)]
    return [([r for r in recordings if r not in part], part) for part in parts]
