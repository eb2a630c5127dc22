"""Every table and figure of the two papers, on whichever data sets a folder holds.

    python -m experiments.everything --data DATA_SETS --published_split 1 --out results

Each folder in DATA_SETS is one data set. It lists what it must skip, and why, before it starts and
again at the end. A rerun goes on where it stopped. With `tiny`, allow an hour for each data set
with gaze, and the time to decode it many times.
"""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from absl import flags

from experiments.common import DATA, FORCE, RUNS, SEED, SMOKE, Experiment, run
from experiments.splits import PUBLISHED, halves, published_parts
from experiments.training import PRESET, STEPS
from gazejax.errors import InputError
from gazejax.files import write_text
from gazejax.recordings import ReadOptions, Recording, Truth, open_recordings
from gazejax.recordings.discovery import watchable

ONLY = flags.DEFINE_list("only", [], "Runs only these results, such as table2,table3.")
C3D = flags.DEFINE_string("c3d", None, "A trained c3d, for the 3D-CNN features of table3.")


class Result(NamedTuple):
    """A table or a figure: its script, and what a data set must offer it."""

    name: str
    """The script's name, with any variant after a hyphen."""
    truth: Truth = "gaze"
    trains: bool = False
    """Whether it divides each data set into a part to train on and a part to test on."""
    stills: bool = False
    """Whether pictures that are no video will do."""
    video: bool = True
    """Whether it needs pictures at all."""
    at_least: int = 1
    arguments: tuple[str, ...] = ()


RESULTS = (
    Result("table_s4", video=False),
    Result("figure2"),
    Result("table2", stills=True),
    Result(
        "table2-supervised",
        trains=True,
        stills=True,
        arguments=("--supervised=yin,ldtat,dfg,salicon",),
    ),
    Result("table1", trains=True, at_least=2),
    Result(
        "table3",
        "action labels",
        arguments=("--supervised=spatial-cnn,bi-lstm,egonet,dilated-tcn,ed-tcn",),
    ),
    Result("table_s7", "action labels", trains=True),
    Result("figure_s5", "action labels", trains=True),
    Result("table_s5", trains=True),
    Result("table_s6", trains=True),
    Result("figure_s4", trains=True),
)
_PEERS = {"ruptures": "ruptures", "PySceneDetect": "scenedetect"}


def main(experiment: Experiment) -> None:
    """Plans every result, runs each script in a process of its own, and writes a summary."""
    names = [result.name for result in RESULTS]
    if not DATA.value or set(ONLY.value) - set(names):
        raise InputError(f"give a folder of data sets with --data; --only takes {', '.join(names)}")
    commands, skipped = plan(experiment.out)
    print(_summary(dict.fromkeys(commands, "to run"), skipped), file=sys.stderr)
    outcomes = {}
    for name, command in commands.items():
        failure = launch(command)
        outcomes[name] = f"FAILED: {failure}" if failure else f"in {experiment.out / name}"
    write_text(experiment.output("everything.md"), summary := _summary(outcomes, skipped))
    print(summary)
    if failed := [name for name, outcome in outcomes.items() if outcome.startswith("FAILED")]:
        raise InputError(f"{', '.join(failed)} failed")
    if not commands:
        raise InputError("nothing could be run on this data")


def plan(out: Path) -> tuple[dict[str, list[str]], list[tuple[str, str, str]]]:
    """Gives each result's script and flags, and rows that say what is skipped, where and why."""
    data_sets, commands, skipped = {}, {}, []
    for folder in (folder for root in DATA.value for folder in data_set_folders(Path(root))):
        found = open_recordings(folder)
        if found.failures or not found.recordings:
            skipped.append(("all", folder.name, (found.failures or ["it has no recordings"])[0]))
        else:
            data_sets[folder] = found.recordings
    for result in (each for each in RESULTS if each.name in ONLY.value or not ONLY.value):
        reasons = {path: unfit_because(result, path, found) for path, found in data_sets.items()}
        skipped += [(result.name, path.name, why) for path, why in reasons.items() if why]
        fit = [path for path, why in reasons.items() if not why]
        if 0 < len(fit) < result.at_least:
            skipped.append((result.name, fit[0].name, "it needs a second data set to test on"))
        elif fit:
            # Table 1 trains on the first, which in the paper is the larger.
            fit.sort(key=lambda path: -sum(map(len, data_sets[path])))
            commands[result.name] = list(_command(result, fit, out))
    if "table3" in commands:
        lacking = {row: f"{m} is not installed" for row, m in _PEERS.items() if not find_spec(m)}
        lacking |= {} if C3D.value else {"3D-CNN features": "no --c3d was given"}
        skipped += [(f"table3, row {row}", "all", why) for row, why in lacking.items()]
    return commands, skipped


def data_set_folders(root: Path) -> list[Path]:
    """Gives the folders in `root`, or `root` itself if it is a single data set."""
    whole = open_recordings(root)
    if not whole.recordings:
        raise InputError("; ".join(whole.failures or [f"{root}: has no recordings"]))
    # A published data set keeps a recording's video and its gaze or labels in different folders.
    tops = [{_top(path, root) for path in each.files} for each in whole.recordings]
    if any(len(top) > 1 for top in tops) or all(top == {root} for top in tops):
        return [root]
    return sorted(path for path in root.iterdir() if path.is_dir() and path.name[0] != ".")


def unfit_because(result: Result, folder: Path, recordings: Sequence[Recording]) -> str | None:
    """Says why a data set cannot give a result, or gives None if it can."""
    usable = [each for each in recordings if each.has(result.truth)]
    if not usable:
        return f"it has no {result.truth}"
    if result.video and not (usable := watchable(usable)[0]):
        return f"it has no video with {result.truth} that a model may see"
    if not result.stills and all(each.video and each.video.stills for each in usable):
        return "it has only stills"
    try:
        if result.trains and PUBLISHED.value:
            for part in published_parts():
                open_recordings(folder, ReadOptions(split=part)).whole()
        elif result.trains:
            halves(str(folder), usable, result.truth)
    except InputError as error:
        return "it " + str(error).removeprefix(f"{folder}: ")
    return None


def launch(command: Sequence[str]) -> str | None:
    """Runs a script, whose messages go to this terminal. Says how it ended if it failed."""
    status = subprocess.run([sys.executable, "-m", *command], check=False).returncode
    return f"`python -m {' '.join(command)}` ended with status {status}" if status else None


def _command(result: Result, folders: Sequence[Path], out: Path) -> Iterator[str]:
    script = result.name.partition("-")[0]
    yield f"experiments.{script}"
    yield from result.arguments
    values = {"data": ",".join(map(str, folders)), "out": out / result.name, "seed": SEED.value}
    values |= {"smoke": SMOKE.value, "force": FORCE.value}
    if result.trains or script == "table3":
        values |= {"preset": PRESET.value, "steps": STEPS.value, "runs": RUNS.value or out / "runs"}
    values |= {"published_split": PUBLISHED.value} if result.trains else {}
    values |= {"c3d": C3D.value} if script == "table3" else {}
    yield from (f"--{name}={value}" for name, value in values.items() if value is not None)


def _top(path: Path, root: Path) -> Path:
    """The folder directly in `root` that holds a file, or else `root`."""
    return next((parent for parent in path.parents if parent.parent.samefile(root)), root)


def _summary(outcomes: dict[str, str], skipped: list[tuple[str, str, str]]) -> str:
    done = pd.DataFrame(outcomes.items(), columns=["result", "outcome"])
    left = pd.DataFrame(skipped, columns=["skipped", "on", "because"])
    left = left.groupby(["on", "because"], as_index=False).agg(", ".join)[left.columns]
    return "\n\n".join(each.to_markdown(index=False) for each in (done, left) if len(each)) + "\n"


if __name__ == "__main__":
    run(main)
