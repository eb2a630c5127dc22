"""A sweep over models, constants and seeds, into OUT/results.csv.

    python -m experiments.sweep --data PATH --models surprise-paper,center --seeds 20 --out DIR \\
        --grid accept_proposal=0.3,0.5,0.7 --grid accept_saccade=0.25,0.5

A rerun does only what is missing. It takes about as long as decoding the videos.
"""

from absl import flags

import gazejax
from experiments.common import DATA, FORCE, SMOKE, Experiment, is_synthetic, run
from gazejax.errors import InputError
from gazejax.models.registry import title_of
from gazejax.recordings import ReadOptions
from gazejax.recordings.synthetic import synthetic_recordings
from gazejax.viz.sweep import summarise, sweep_figure

MODELS = flags.DEFINE_list(
    "models", ["surprise", "surprise-paper", "center"], "Names, or package.module:name."
)
SEEDS = flags.DEFINE_integer("seeds", 10, "How many, from 0.")
GRID = flags.DEFINE_multi_string("grid", [], "NAME=A,B,...: values of one constant.")
JOBS = flags.DEFINE_integer("jobs", None, "Local processes. By default as many as pay.")
SCHEDULER = flags.DEFINE_string("scheduler", None, "A Dask scheduler's address.")
CHECKPOINT = flags.DEFINE_string("checkpoint", None, "For a trained model.")
SPLIT = flags.DEFINE_string("split", None, "A data set's published split.")


def main(experiment: Experiment) -> None:
    """Runs the sweep, and prints and plots each setting's mean over the seeds."""
    if not (DATA.value or SMOKE.value):
        raise InputError("give recordings with --data, or use --smoke")
    results = gazejax.sweep(
        synthetic_recordings(range(2)) if is_synthetic() else DATA.value,
        MODELS.value,
        experiment.out,
        seeds=SEEDS.value,
        grid=dict(map(_axis, GRID.value)),
        jobs=JOBS.value,
        scheduler=SCHEDULER.value,
        checkpoint=CHECKPOINT.value,
        reading=ReadOptions(split=SPLIT.value),
        force=FORCE.value,
        progress=True,
    )
    results["model"] = results["model"].map(title_of)
    experiment.draw("results.png", sweep_figure(results))
    print(summarise(results).to_string(float_format="%.2f", na_rep="-"))
    print(f"\nWrote {experiment.out / 'results.csv'}{' from synthetic data' * is_synthetic()}")


def _axis(text: str) -> tuple[str, list[float]]:
    name, _, values = text.partition("=")
    try:
        return name.strip(), [float(value) for value in values.split(",")]
    except ValueError as error:
        raise InputError(f"--grid {text}: must be like lead_s=0.2,0.4") from error


if __name__ == "__main__":
    run(main)
