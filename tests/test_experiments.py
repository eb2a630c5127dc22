"""Every script's --smoke. They run in this process, and share compiled programs and networks."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from absl import flags
from absl.testing import flagsaver

import gazejax
from experiments import common, quoted
from experiments.common import Experiment
from gazejax import InputError
from gazejax.models import glances, registry
from gazejax.networks.encoders import ENCODERS
from gazejax.recordings import ReadOptions, open_recordings
from tests import published_layouts
from tests.stand_in_encoder import CellColours, PatchColours

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in (ROOT / "experiments").rglob("*.py")
    if "run(main)" in path.read_text(encoding="utf-8")
)
PEERS = {"dfg": "torch", "encoder": "transformers", "saliency": "cv2", "video": "cv2"}
ON_PUBLISHED_SPLITS = {
    "table1": ["gtea_gaze", "gtea_gaze_plus"],
    **{
        name: ["gtea_gaze"]
        for name in ("table_s5", "table_s6", "table_s7", "figure_s4", "figure_s5")
    },
}
"""These scripts are run on data sets in the published layouts. `table2` has a test of its own."""


@pytest.fixture(scope="module")
def data_sets(tmp_path_factory):
    return published_layouts.write_all(tmp_path_factory.mktemp("data_sets"))


@pytest.fixture
def run(tmp_path, tmp_path_factory, monkeypatch):
    """Runs a script's `main` with flags as words or as values, and undoes what it did."""
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(os, "sched_setaffinity", lambda *_: None, raising=False)
    monkeypatch.setattr(glances, "fastest_encoder", PatchColours)
    monkeypatch.setitem(ENCODERS, "resnet18", CellColours())
    places = {"out": str(tmp_path), "runs": str(tmp_path_factory.getbasetemp() / "runs")}

    def main(script, *words, **values):
        module = load(script)
        with flagsaver.flagsaver(**places | values):
            flags.FLAGS([script, *words])
            module.main(Experiment(script.rpartition(".")[2]))

    return main


def load(script):
    """Imports a script, after forgetting the others, since two may define a flag of one name."""
    for module, defined in list(flags.FLAGS.flags_by_module_dict().items()):
        if module in SCRIPTS and module not in (script, "experiments.figure_s5"):
            flags.FLAGS.remove_flag_values([flag.name for flag in defined])
            sys.modules.pop(module, None)
    return import_module(script)


def check_results(folder, is_sweep=False):
    tables = list(folder.glob("*.csv"))
    assert tables and list(folder.glob("*.png"))
    for table in tables:
        measured = pd.read_csv(table).select_dtypes("number").filter(regex=r"^(?!.*quoted)")
        assert measured.notna().any(axis=None)
        if not is_sweep:
            assert r"\begin{tabular}" in table.with_suffix(".tex").read_text(encoding="utf-8")
            assert json.loads(table.with_suffix(".json").read_text())["flags"]["smoke"]


@pytest.mark.parametrize("script", [s for s in SCRIPTS if s != "experiments.everything"])
def test_a_smoke_run_writes_its_results(run, script, data_sets, tmp_path):
    name, values = script.rpartition(".")[2], {}
    if name in PEERS:
        pytest.importorskip(PEERS[name])
    if folders := ON_PUBLISHED_SPLITS.get(name):
        values = {"published_split": "1", "data": [str(data_sets / each) for each in folders]}
    run(script, smoke=True, **values)
    check_results(tmp_path, name == "sweep")
    for record in tmp_path.glob(f"{name}*.json") if folders else ():
        assert {"gtea_gaze train", "gtea_gaze test"} <= json.loads(record.read_text())[
            "data"
        ].keys()


def brightness(frames):
    return frames.mean(axis=-1)


def test_table2_scores_the_published_test_split_of_every_layout_over_seeds(
    run, data_sets, tmp_path
):
    folders = [str(path) for path in sorted(data_sets.iterdir())]
    own = f"mine={__name__}:brightness"
    run("experiments.table2", smoke=True, data=folders, published_split="1", models=[own])
    check_results(tmp_path)
    table = pd.read_csv(tmp_path / "table2.csv", index_col=0)
    names = ["surprise-paper", "mine", "imsig", "center"]
    assert table.loc[names].filter(regex="°$").notna().to_numpy().tolist() == [[True] * 4] * 4
    errors = [
        gazejax.evaluate(data_sets / "ost", "surprise-paper", split="test", seed=seed).gaze
        for seed in (0, 1)
    ]
    errors = [each.loc["surprise-paper", "error_deg"] for each in errors]
    mean, deviation = np.mean(errors), np.std(errors, ddof=1)
    shown = table.loc["surprise-paper", ["ost °", "ost ° ±"]]
    np.testing.assert_allclose(shown, [mean, deviation], rtol=1e-4)
    assert table["ost ° ±"].dropna().index.tolist() == ["surprise-paper"]
    assert f"{mean:#.3g} ± " in (tmp_path / "table2.md").read_text(encoding="utf-8")
    assert "aws-d (approximation)" in (tmp_path / "table2.tex").read_text(encoding="utf-8")


def test_training_on_a_published_split_never_sees_its_test_part(run, data_sets, tmp_path):
    given = {"smoke": True, "data": [str(data_sets / "egtea")], "supervised": ["yin"]}
    run("experiments.table2", published_split="2", runs=str(tmp_path), **given)
    [stored] = tmp_path.rglob("model.json")
    [name] = json.loads(stored.read_text())["learnt_from"].values()
    [tested] = open_recordings(data_sets / "egtea", ReadOptions(split="test2")).recordings
    assert name.startswith("P02") and tested.person == "P01"
    assert pd.read_csv(tmp_path / "table2.csv", index_col=0)["egtea °"]["yin (approximation)"] > 0


def test_without_a_published_split_people_are_held_out_or_dealt_into_folds(run, tmp_path):
    def actions_tested(**values):
        run("experiments.table_s7", smoke=True, models=["cuboids"], **values)
        return int((tmp_path / "table_s7.md").read_text(encoding="utf-8").split()[4])

    assert 0 < 2 * actions_tested() < actions_tested(folds=3)


def test_everything_runs_what_the_data_allows_and_says_what_it_skips(
    run, data_sets, recordings, tmp_path, monkeypatch
):
    commands = []
    monkeypatch.setattr(load("experiments.everything"), "launch", commands.append)
    folders = [str(data_sets), str(recordings)]
    run("experiments.everything", smoke=True, data=folders, published_split="1")
    summary = (tmp_path / "everything.md").read_text(encoding="utf-8").splitlines()
    skipped = [[cell.strip() for cell in line.split("|")[1:-1]] for line in summary]
    assert ["table3, table_s7, figure_s5", "ost", "it has no action labels"] in skipped
    assert ["table3, row 3D-CNN features", "all", "no --c3d was given"] in skipped
    assert any(
        recordings.name in line and "nothing in the split 'train'" in line for line in summary
    )
    papers = {each for each in SCRIPTS if each.startswith(("experiments.table", "experiments.fig"))}
    assert {script for script, *_ in commands} == papers
    for script, *words in commands:
        load(script)
        with flagsaver.flagsaver():
            assert flags.FLAGS([script, *words]) == [script]
    run(*commands[0])
    check_results(tmp_path / "table_s4")


def test_everything_goes_on_after_a_failure_and_ends_by_naming_it(run, data_sets, monkeypatch):
    everything, tried = load("experiments.everything"), []

    def launch(command):
        tried.append(command)
        return "status 1" if len(tried) == 1 else None

    assert "status 1" in everything.launch(["json.tool", __file__])
    monkeypatch.setattr(everything, "launch", launch)
    with pytest.raises(InputError, match=r"^figure2 failed"):
        run("experiments.everything", data=[str(data_sets / "ost")], only=["figure2", "table2"])
    assert [f"--data={data_sets / 'ost'}" in command for command in tried] == [True, True]


def test_every_quoted_row_has_a_model():
    tables = (quoted.TABLE_1, quoted.TABLE_2, quoted.TABLE_3, quoted.TABLE_S5, quoted.TABLE_S7)
    names = {row.partition(",")[0] for table in tables for row in table.index}
    assert names - registry.MODELS.keys() == {"guess at random"}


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


@pytest.mark.parametrize(
    ("script", "file"), [("table2", "table2.tex"), ("figure_s5", "figure_s5-synthetic-0.png")]
)
def test_someone_elses_file_is_named_before_any_work(run, tmp_path, script, file):
    (tmp_path / file).write_text("mine")
    with pytest.raises(InputError, match=f"{file}: already exists"):
        run(f"experiments.{script}", smoke=True, runs=str(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == [file]


def test_a_missing_package_is_named_before_any_work(run, tmp_path, monkeypatch):
    monkeypatch.setattr(common, "find_spec", lambda name: name != "tabulate")
    with pytest.raises(InputError, match="needs tabulate; run `make peers`"):
        run("experiments.table2", smoke=True)
    assert not list(tmp_path.iterdir())
