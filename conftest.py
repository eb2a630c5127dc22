"""What the tests and the docstrings' examples share."""

import pytest

import tests  # noqa: F401 (it must come before gazejax, to check its shapes)


@pytest.fixture(autouse=True)
def _examples_write_into_an_empty_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
