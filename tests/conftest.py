import os
from pathlib import Path

import numpy as np
import pytest

from gazejax import InputError
from gazejax.cli import main
from gazejax.networks.encoders import DEFAULT_ENCODER, ENCODERS
from gazejax.video import synthetic
from tests.browser import Reviewer, chromium
from tests.helpers import encode, pixels_of, write_recording


@pytest.fixture(scope="session")
def scene():
    return synthetic.scene(seed=3, duration_s=5, fps=20, size=(192, 144))


@pytest.fixture(scope="session")
def frames(scene):
    return pixels_of(scene.video)


@pytest.fixture(scope="session")
def clip(frames, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("clip") / "clip.mp4", frames, fps=20)


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """A folder of three plain recordings."""
    folder = tmp_path_factory.mktemp("recordings")
    for seed in range(3):
        write_recording(folder / f"take{seed}", synthetic.scene(seed, 4 + seed, 20, (192, 144)))
    return folder


@pytest.fixture(scope="session")
def real_data():
    if not (root := os.environ.get("GAZEJAX_TEST_DATA")):
        pytest.skip("GAZEJAX_TEST_DATA is not set")
    return Path(root)


@pytest.fixture(scope="session")
def encoder_weights():
    """The path of ResNet-18's weights, which need a download the first time."""
    try:
        return ENCODERS[DEFAULT_ENCODER].weights.path()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def command(capsys):
    """Runs `gazejax`, and returns its status, its output and its lines of standard error."""

    def run(*words):
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return status, out, err.splitlines()

    return run


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def reviewer(browser):
    """A person at a review page, whose scripts must not fail."""
    person = Reviewer(browser)
    yield person
    person.context.close()
    assert not person.errors
