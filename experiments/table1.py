"""Table 1 of the surprise paper: how supervised models fare outside their training domain.

    python -m experiments.table1 --data TRAINING_SOURCE,OTHER_SOURCE

With `tiny`, about a minute for each model, plus encoding at 150 frames a second.
"""

import pandas as pd
from absl import flags

from experiments import quoted
from experiments.common import SMOKE, Experiment, run
from experiments.seeds import about_seeds, errors_over_seeds
from experiments.splits import PUBLISHED, halves, train_and_test
from experiments.training import chosen, errors_deg, trained

SEEDS = flags.DEFINE_integer("seeds", 10, "For the models that draw at random.", lower_bound=1)
SUPERVISED = ["cnn-lstm", "two-stream", "two-stream-lstm"]


def main(experiment: Experiment) -> None:
    if PUBLISHED.value:
        (home, (train, test)), *rest = train_and_test(experiment, at_least=2).items()
        others = [(name, tested) for name, (_, tested) in rest]
    else:
        (home, recordings), *others = experiment.sources(at_least=2).items()
        train, test = halves(home, recordings)
    workdirs = {model: trained(experiment, model, train) for model in chosen(SUPERVISED)}
    tables, free = [], chosen(["surprise-paper", "surprise"])
    seeds = min(SEEDS.value, 2) if SMOKE.value else SEEDS.value
    for name, group in [(f"{home}, held out", test), *others]:
        table = errors_over_seeds(experiment, f"{name} °", group, free, seeds)
        for m, workdir in workdirs.items():
            errors = errors_deg(experiment, f"{m} on {name}", group, m, checkpoint=workdir)
            table.loc[m, f"{name} °"] = errors[m]
        tables.append(table)
    seconds = sum(len(each) / each.video.fps for each in train if each.video)
    caption = f"Mean angular error after training on {seconds:.0f} s of {home}"
    caption += ": a smoke run, with too little data to compare methods." if seconds < 600 else "."
    caption += about_seeds(seeds)
    experiment.report(quoted.beside(pd.concat(tables, axis=1), quoted.TABLE_1), caption)


if __name__ == "__main__":
    run(main)
