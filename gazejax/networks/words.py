"""What a bag of visual words has learnt, as a module that is stored like any network."""

import jax.numpy as jnp
import numpy as np
from flax import nnx

COMPONENTS = 100
"""Descriptors are reduced to so many principal components."""
FEATURES_PER_WORD = 3
"""The length of the map under which a linear SVM acts as one with the additive χ² kernel."""


class BagOfWords(nnx.Module):
    """A vocabulary of typical descriptors, and an SVM on how often each of them occurs."""

    def __init__(self, length: int, words: int, classes: int) -> None:
        self.axes = nnx.Param(jnp.zeros((COMPONENTS, length)))
        self.words = nnx.Param(jnp.zeros((words, COMPONENTS)))
        self.weights = nnx.Param(jnp.zeros((classes, FEATURES_PER_WORD * words)))
        self.biases = nnx.Param(jnp.zeros(classes))

    def nearest_words(self, descriptors: np.ndarray) -> np.ndarray:
        """Gives the number of the closest word to each descriptor (..., length)."""
        axes, words = np.asarray(self.axes[...]), np.asarray(self.words[...])
        return (descriptors @ axes.T @ words.T - (words**2).sum(axis=1) / 2).argmax(axis=-1)

    def margins(self, counts: np.ndarray) -> np.ndarray:
        """Gives each class's score, for rows that count the words of one action each."""
        weights, biases = np.asarray(self.weights[...]), np.asarray(self.biases[...])
        return chi_square_features(counts) @ weights.T + biases


def chi_square_features(counts: np.ndarray) -> np.ndarray:
    """Maps rows of counts so that their products approach Σ 2pq / (p + q) over their shares."""
    from sklearn.kernel_approximation import AdditiveChi2Sampler

    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return AdditiveChi2Sampler(sample_steps=2).fit_transform(shares)
