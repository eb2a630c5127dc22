"""Every script's --smoke. They run in this process, so that they share compiled programs."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from absl import flags
from absl.testing import flagsaver

from experiments.common import Experiment
from gazejax import InputError
from gazejax.models import glances
from tests.stand_in_encoder import PatchColours

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in (ROOT / "experiments").rglob("*.py")
    if "run(main)" in path.read_text(encoding="utf-8")
)
PEERS = {"dfg": "torch", "saliency": "cv2", "video": "cv2"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a script's `main`, and undoes what it did to this process."""
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(os, "sched_setaffinity", lambda *_: None, raising=False)

    def main(script, **values):
        # Two scripts may each define a flag of one name.
        for module, defined in list(flags.FLAGS.flags_by_module_dict().items()):
            if module in SCRIPTS and module not in (script, "experiments.table_s7"):
                flags.FLAGS.remove_flag_values([flag.name for flag in defined])
                sys.modules.pop(module, None)
        module = import_module(script)
        flags.FLAGS.mark_as_parsed()
        with flagsaver.flagsaver(out=str(tmp_path), **values):
            module.main(Experiment(script.rpartition(".")[2]))

    return main


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_smoke_run_writes_its_results(run, script, tmp_path, request, monkeypatch):
    name = script.rpartition(".")[2]
    if name in PEERS:
        pytest.importorskip(PEERS[name])
    if name in ("table1", "table3", "table_s5"):
        request.getfixturevalue("encoder_weights")
    monkeypatch.setattr(glances, "fastest_encoder", PatchColours)
    run(script, smoke=True)
    tables = list(tmp_path.glob("*.csv"))
    assert tables and list(tmp_path.glob("*.png"))
    for table in tables:
        measured = pd.read_csv(table).select_dtypes("number").filter(regex=r"^(?!.*quoted)")
        assert measured.notna().any(axis=None)
        if name != "sweep":
            assert r"\begin{tabular}" in table.with_suffix(".tex").read_text(encoding="utf-8")
            assert json.loads(table.with_suffix(".json").read_text())["flags"]["smoke"]


def test_finished_steps_are_reused_only_for_the_same_data(run, recordings, tmp_path, capsys):
    def worked(data):
        run("experiments.table_s4", data=[str(data)])
        return "table_s4:" in capsys.readouterr().err

    assert [worked(recordings), worked(recordings), worked(recordings / "take0.mp4")] == [
        True,
        False,
        True,
    ]
    assert "(quoted)" in (tmp_path / "table_s4.md").read_text(encoding="utf-8")


def test_data_is_checked_before_any_work(run, recordings, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        run("experiments.table1", data=[str(recordings), "absent"])
    assert not list(tmp_path.iterdir())
