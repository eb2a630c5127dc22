"""Learns the filters of `aim` by ICA, from the two photographs that come with scikit-learn.

    python -m experiments.aim_basis --out results/aim_basis

A few seconds. The aim_basis.npy that it writes is the one in gazejax/saliency.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image
from scipy.stats import kurtosis
from sklearn.datasets import load_sample_images
from sklearn.decomposition import PCA, FastICA
from sklearn.feature_extraction.image import extract_patches_2d

from experiments.common import SEED, SMOKE, Experiment, run
from gazejax.files import writing
from gazejax.saliency.aim import PATCH_PX

FILTERS = 25
"""So many principal components are kept, and are then turned to be independent."""
SHRINKINGS = (2, 4, 8)
"""The photographs are used at several sizes, because `aim` sees small pictures."""


def main(experiment: Experiment) -> None:
    """Writes the filters, a picture of them, and how far from Gaussian their responses are."""
    patches = natural_patches(500 if SMOKE.value else 10_000, SEED.value)
    ica = FastICA(
        FILTERS, max_iter=1000, tol=0.01 if SMOKE.value else 1e-5, random_state=SEED.value
    )
    responses = ica.fit_transform(patches)
    filters = ica.components_ / np.linalg.norm(ica.components_, axis=1, keepdims=True)
    filters = filters.reshape(FILTERS, PATCH_PX, PATCH_PX, 3)
    with writing(experiment.output("aim_basis.npy")) as scratch, scratch.open("wb") as file:
        np.save(file, np.ascontiguousarray(np.moveaxis(filters, -1, 1), np.float32))

    pca = PCA(FILTERS, svd_solver="covariance_eigh").fit(patches)
    spreads = {"principal": pca.transform(patches), "independent": responses}
    table = pd.Series({name: kurtosis(values).mean() for name, values in spreads.items()})
    caption = (
        f"{FILTERS} components keep {pca.explained_variance_ratio_.sum():.1%} of the variance."
    )
    experiment.report(
        table.rename_axis("components").to_frame("mean excess kurtosis"), caption, plot(filters)
    )


def natural_patches(each: int, seed: int) -> np.ndarray:
    """Draws up to `each` RGB patches from every size of every photograph, as rows from 0 to 1."""
    pictures = [
        np.asarray(Image.fromarray(photograph).reduce(times)) / 255
        for photograph in load_sample_images().images
        for times in SHRINKINGS
    ]
    size = (PATCH_PX, PATCH_PX)
    patches = [extract_patches_2d(p, size, max_patches=each, random_state=seed) for p in pictures]
    return np.concatenate(patches).reshape(-1, 3 * PATCH_PX**2)


def plot(filters: np.ndarray) -> Figure:
    """Draws the filters side by side, with zero as grey."""
    figure = Figure(figsize=(4, 4), layout="constrained")
    tiles = 0.5 + filters / (2 * abs(filters).max(axis=(1, 2, 3), keepdims=True))
    tiles = np.pad(tiles, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=1)
    axes = figure.subplots()
    axes.imshow(np.vstack([np.hstack(list(row)) for row in np.split(tiles, 5)]))
    axes.set_axis_off()
    return figure


if __name__ == "__main__":
    run(main)
