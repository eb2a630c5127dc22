"""Scores of a segmentation. Segments are ragged, so these use NumPy and SciPy.

All run from 0 to 1, and higher is better.
"""

import numpy as np


def run_starts(labels: np.ndarray) -> np.ndarray:
    """Finds the first frame of each run of one label."""
    return np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))


def boundary_f1(predicted_s: np.ndarray, true_s: np.ndarray, tolerance_s: float = 0.5) -> float:
    """Gives the F1 score of boundaries, each of which may match one true boundary near it.

        F1 = 2 · matches / (predicted + true)

    On a line, taking the earliest match each time gives the most matches.

    Args:
        predicted_s: the predicted boundaries' times, in order.
        true_s: the true boundaries' times, in order.
        tolerance_s: how far apart a matching pair may be.

    Example:
        >>> boundary_f1(np.array([1.2, 5.0, 9.0]), np.array([1.0]))
        0.5
    """
    matches = candidate = 0
    for time_s in true_s:
        candidate = max(candidate, int(np.searchsorted(predicted_s, time_s - tolerance_s - 1e-6)))
        if candidate < len(predicted_s) and predicted_s[candidate] <= time_s + tolerance_s + 1e-6:
            matches, candidate = matches + 1, candidate + 1
    total = len(predicted_s) + len(true_s)
    return 2 * matches / total if total else 1.0


def segment_accuracy(starts: np.ndarray, true_starts: np.ndarray, frames: int) -> float:
    """Gives the share of frames that agree when segments are paired one to one, at best.

    This is the class-agnostic accuracy in section 5.4 of https://arxiv.org/abs/2001.11580.

    Args:
        starts: the first frame of each predicted segment, beginning with 0.
        true_starts: the first frame of each true segment.
        frames: the length of the video.

    Example:
        >>> float(segment_accuracy(np.array([0, 4]), np.array([0, 5]), frames=10))
        0.9
    """
    overlaps = _overlaps(_spans(starts, frames), _spans(true_starts, frames))
    return overlaps[_best_pairs(overlaps)].sum() / frames


def name_groups(groups: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Gives each frame the true class with which the Hungarian method pairs its group."""
    classes, true_class = np.unique(truth, return_inverse=True)
    agreement = np.zeros((groups.max() + 1, len(classes)))
    np.add.at(agreement, (groups, true_class), 1)
    paired_groups, paired_classes = _best_pairs(agreement)
    names = np.full(len(agreement), "", object)
    names[paired_groups] = classes[paired_classes]
    return names[groups]


def segmental_f1(labels: np.ndarray, truth: np.ndarray, overlap: float, ignore: str) -> float:
    """Gives the F1 score of labelled segments (F1@k of Lea et al., https://arxiv.org/abs/1611.05267).

    A segment is a hit if it is the first to cover a true segment of its class well enough.

    Args:
        labels: each frame's predicted class.
        truth: each frame's true class.
        overlap: the intersection over union that a hit needs, such as 0.1, 0.25 or 0.5.
        ignore: the class of frames that belong to no segment.

    Example:
        >>> segmental_f1(np.array([*"aaab"]), np.array([*"abbb"]), overlap=0.25, ignore="")
        1.0
    """
    (names, spans), (true_names, true_spans) = _runs(labels, ignore), _runs(truth, ignore)
    if not (len(names) and len(true_names)):
        return float(len(names) == len(true_names))
    shared = _overlaps(spans, true_spans) * (names[:, None] == true_names)
    iou = shared / (np.diff(spans) + np.diff(true_spans).T - shared)
    hits = len(set(iou.argmax(axis=1)[iou.max(axis=1) >= overlap]))
    return 2 * hits / (len(names) + len(true_names))


def edit_score(labels: np.ndarray, truth: np.ndarray, ignore: str) -> float:
    """Scores the order of the actions, whatever their timing (as Lea et al. do).

        score = 1 - the Levenshtein distance between the two orders / the length of the longer

    The arguments are those of `segmental_f1`.

    Example:
        >>> float(edit_score(np.array([*"aaaa"]), np.array([*"abbb"]), ignore=""))
        0.5
    """
    names, true_names = _runs(labels, ignore)[0], _runs(truth, ignore)[0]
    row = steps = np.arange(len(true_names) + 1)
    for name in names:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (true_names != name)))
        row = np.minimum.accumulate(row - steps) + steps  # Insertions.
    return 1 - row[-1] / max(len(names), len(true_names), 1)


def _best_pairs(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.optimize import linear_sum_assignment  # Late, or `predict` would wait for SciPy.

    return linear_sum_assignment(gains, maximize=True)


def _spans(starts: np.ndarray, frames: int) -> np.ndarray:
    return np.column_stack([starts, np.append(starts[1:], frames)])


def _runs(labels: np.ndarray, ignore: str) -> tuple[np.ndarray, np.ndarray]:
    starts = run_starts(labels)
    kept = labels[starts] != ignore
    return labels[starts][kept], _spans(starts, len(labels))[kept]


def _overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    ends, starts = np.minimum(spans[:, 1:], others[:, 1]), np.maximum(spans[:, :1], others[:, 0])
    return np.maximum(ends - starts, 0)
