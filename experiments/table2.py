"""Table 2 of the surprise paper: gaze models side by side.

    python -m experiments.table2 --data GTEA_GAZE --published_split 1 --supervised ldtat,yin
    python -m experiments.table2 --data GTEA_GAZE --models surprise-deep,my_package.gaze:model

The training-free models together run at about 60 frames a second. With --supervised, every row
is scored on the held-out part.
"""

import pandas as pd
from absl import flags

from experiments import quoted
from experiments.common import SMOKE, Experiment, run
from experiments.seeds import about_seeds, errors_over_seeds
from experiments.splits import PUBLISHED, train_and_test
from experiments.training import chosen, errors_deg, trained
from gazejax.evaluation.protocols import protocol_named
from gazejax.models import registry

MODELS = flags.DEFINE_list("models", [], "More models, named as `gazejax evaluate` takes them.")
SUPERVISED = flags.DEFINE_list("supervised", [], "Models to train and add.")
SEEDS = flags.DEFINE_integer("seeds", 10, "For the models that draw at random.", lower_bound=1)
PROTOCOL = flags.DEFINE_string("protocol", "gazejax", "gazejax, dfg, huang or glc.")

FREE = "surprise surprise-paper surprise-flow surprise-saccade aim gbvs obdl aws aws-d itti imsig"
NEED_MOTION = ("obdl", "aws-d", "surprise-flow", "dfg")
"""These have no row for a source that holds only stills."""


def main(experiment: Experiment) -> None:
    """Scores every model on every source, beside the paper's figures."""
    free = (["surprise-paper", "imsig"] if SMOKE.value else FREE.split()) + MODELS.value
    seeds = min(SEEDS.value, 2) if SMOKE.value else SEEDS.value
    rules = {"protocol": protocol_named(PROTOCOL.value).name}
    for model in SUPERVISED.value:  # So that a wrong name costs no work.
        registry.lookup(model, "gaze")
        registry.design_of(model)
    if SUPERVISED.value or PUBLISHED.value:
        sources = train_and_test(experiment)
    else:
        sources = {name: ([], group) for name, group in experiment.sources().items()}
    tables = []
    for name, (train, test) in sources.items():
        stills = all(each.video and each.video.stills for each in test)
        unfit, column = NEED_MOTION if stills else (), f"{name} °"
        models = [model for model in dict.fromkeys(free) if model not in unfit]
        table = errors_over_seeds(experiment, column, test, models, seeds, **rules)
        for model in (model for model in chosen(SUPERVISED.value) if model not in unfit):
            workdir = trained(experiment, model, train)
            table.loc[model, column] = errors_deg(
                experiment, f"{model} on {name}", test, model, checkpoint=workdir, **rules
            )[model]
        tables.append(table)
    caption = f"Mean angular error, protocol {PROTOCOL.value}.{about_seeds(seeds)}"
    experiment.report(quoted.beside(pd.concat(tables, axis=1), quoted.TABLE_2), caption)


if __name__ == "__main__":
    run(main)
