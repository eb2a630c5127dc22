"""How `stip` and `cuboids` learn: principal components, k-means and an SVM, with no gradients.

The width is the number of words. The steps and the batch are k-means' passes and its batch.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import jax.numpy as jnp
import numpy as np

from gazejax.errors import InputError
from gazejax.evaluation.recognition import action_clips
from gazejax.files.progress import progress_bar
from gazejax.files.scratch import scratch_in
from gazejax.models.words import Describer
from gazejax.networks.config import Config
from gazejax.networks.words import COMPONENTS, BagOfWords, chi_square_features
from gazejax.recordings import Recording
from gazejax.training.recipes import recognition

_PRESETS = {
    "paper": {"steps": 100, "batch": 8192, "width": 4000, "learning_rate": 1.0},
    "tiny": {"steps": 20, "batch": 1024, "width": 200, "learning_rate": 1.0},
}
_SAMPLE = 100_000
"""The vocabulary is learnt from at most so many points."""
_PENALTY = 100.0
"""The SVM's C. Raising it fits the training actions more closely."""


def fit(
    recordings: Sequence[Recording], config: Config, workdir: Path, progress: bool
) -> BagOfWords:
    """Learns a vocabulary and an SVM from the labelled actions, decoding each video once."""
    if len(config.classes) < 2:
        raise InputError(f"{config.model} needs labelled actions of two classes or more")
    # The points of a whole data set outgrow the memory.
    with scratch_in(workdir) as scratch:
        with scratch.open("wb") as file:
            labels, owners = _store_points(recordings, config, file, progress)
        if len(owners) < config.width:
            raise InputError(
                f"the actions have {len(owners)} interest points, which is too few for "
                f"{config.width} words; give more video, or a lower --width"
            )
        descriptors = np.memmap(scratch, np.float16, "r").reshape(len(owners), -1)
        return learn(descriptors, owners, labels, config)


def learn(
    descriptors: np.ndarray, owners: np.ndarray, labels: np.ndarray, config: Config
) -> BagOfWords:
    """Fits a bag of words to points, given each point's action and each action's class."""
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.svm import LinearSVC

    rows = np.random.default_rng(config.seed).permutation(len(descriptors))[:_SAMPLE]
    sample = descriptors[np.sort(rows)].astype(np.float32)
    centred = sample - sample.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:COMPONENTS]
    clusters = MiniBatchKMeans(
        config.width, max_iter=config.steps, batch_size=config.batch, random_state=config.seed
    )
    bag = BagOfWords(sample.shape[1], config.width, len(config.classes))
    bag.axes.set_value(jnp.asarray(axes))
    bag.words.set_value(jnp.asarray(clusters.fit(sample @ axes.T).cluster_centers_))

    counts = np.zeros((len(labels), config.width))
    for part in np.array_split(np.arange(len(owners)), len(owners) // 4096 + 1):
        np.add.at(counts, (owners[part], bag.nearest_words(descriptors[part])), 1)
    svm = LinearSVC(C=_PENALTY, max_iter=100_000, random_state=config.seed)
    svm.fit(chi_square_features(counts), labels)
    # For two classes scikit-learn keeps only the second one's side of the boundary.
    sides = np.array([-1, 1] if len(config.classes) == 2 else [1])
    bag.weights.set_value(jnp.asarray(sides[:, None] * svm.coef_, jnp.float32))
    bag.biases.set_value(jnp.asarray(sides * svm.intercept_, jnp.float32))
    return bag


def _store_points(
    recordings: Sequence[Recording], config: Config, file: BinaryIO, progress: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Writes every descriptor. Returns each action's class, and each descriptor's action."""
    describer, owners = Describer(config), [np.zeros(0, np.int32)]
    labels: list[int] = []
    with progress_bar("describing", len(recordings), " videos", progress) as advance:
        for recording in recordings:
            numbers: dict[int, int] = {}
            for starts, clips, _ in action_clips(recording, describer, config.classes):
                for start, clip in zip(starts, clips, strict=True):
                    if start not in numbers:
                        numbers[start] = len(labels)
                        labels.append(config.classes.index(np.asarray(recording.actions)[start]))
                    descriptors = describer.describe(clip)
                    file.write(descriptors.astype(np.float16).tobytes())
                    owners.append(np.full(len(descriptors), numbers[start], np.int32))
            advance(1)
    return np.array(labels), np.concatenate(owners)


RECIPE = recognition.RECIPE._replace(presets=lambda model: _PRESETS, fit=fit)
"""The classes are chosen as they are for C3D."""
