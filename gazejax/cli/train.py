"""Train a network, or resume the run in a workdir."""

import dataclasses
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from gazejax.cli.flags import add_force_flag, add_reading_flags, reading_options
from gazejax.cli.messages import say
from gazejax.errors import InputError
from gazejax.models.registry import MODELS
from gazejax.networks.config import KEEP, PRECISIONS, PRESETS, Config


def numbers(text: str) -> tuple[float, ...]:
    """Reads numbers with commas between them."""
    return tuple(map(float, text.split(",")))


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add(
        "--model",
        required=True,
        metavar="NAME",
        help=", ".join(name for name in MODELS if MODELS[name].design),
    )
    add("--data", required=True, nargs="+", type=Path, metavar="PATH", help="recordings")
    add("--workdir", required=True, type=Path, metavar="DIR")
    add("--preset", choices=PRESETS, default="tiny", help="tiny (default) suits a laptop")
    add(
        "--teacher",
        metavar="MODEL",
        help="MODEL[:CHECKPOINT], whose maps stand in for missing gaze",
    )
    add("--init", type=Path, metavar="DIR", help="a workdir or weights of this model to start from")
    add("--save-every", type=int, default=200, metavar="N", help="steps between checkpoints")
    add_force_flag(parser)
    add_reading_flags(parser)
    add = parser.add_argument_group("changes to the preset").add_argument
    add("--steps", type=int, metavar="N", help="over all stages; raise it to go on with a run")
    add("--batch", type=int, metavar="N", help="over all devices")
    add("--width", type=int, metavar="N", help="channels of the first layer")
    add("--learning-rate", type=float, metavar="RATE")
    add("--precision", choices=PRECISIONS)
    add("--seed", type=int, metavar="N")
    add("--holdout", type=float, metavar="SHARE", help="of people or sessions to score on (0.2)")
    add("--keep", choices=KEEP, help="gaze networks: which weights to export")
    add("--augment", action=BooleanOptionalAction, help="gaze networks: mirror, shift and recolour")
    add(
        "--from-nothing",
        dest="start_prior_deg",
        action="store_const",
        const=(),
        help="gaze networks: draw the whole map, as published, and correct no prior",
    )
    add(
        "--horizon-weights",
        type=numbers,
        metavar="1,1,...",
        help="dfg: loss weights from horizon 0",
    )
    add("--prior", action="store_const", const=True, help="dfg: add the pathway DFG-P")
    add("--horizon", type=int, metavar="N", help="salicon: learn the gaze N frames later")
    add("--features", metavar="SOURCE", help="an encoder; for events also .npy files or a c3d")
    add("--gaze", metavar="SOURCE", help="c3d: none, recorded, or MODEL[:CHECKPOINT]")
    add = parser.add_argument_group("several hosts, which share the workdir").add_argument
    add("--coordinator", metavar="HOST:PORT", help="where host 0 listens")
    add("--hosts", type=int, metavar="N")
    add("--host-index", type=int, metavar="I")


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    import jax

    from gazejax.training.loop import train
    from gazejax.training.recipes import recipe_of

    if any(
        given := [flag is not None for flag in (flags.coordinator, flags.hosts, flags.host_index)]
    ):
        if not all(given):
            raise InputError("--coordinator, --hosts and --host-index go together")
        # Without a bind address the coordinator would listen on every interface.
        jax.distributed.initialize(
            flags.coordinator,
            flags.hosts,
            flags.host_index,
            coordinator_bind_address=flags.coordinator,
        )
    settings = {field.name for field in dataclasses.fields(Config)} - {"model", "preset"}
    result = train(
        flags.model,
        flags.data,
        flags.workdir,
        preset=flags.preset,
        init=flags.init,
        reading=reading_options(flags),
        save_every=flags.save_every,
        force=flags.force,
        progress=True,
        **{name: value for name, value in vars(flags).items() if name in settings},
    )
    if jax.process_index() == 0:
        print(
            f"Trained {flags.model} for {result.config.steps} steps. "
            f"Use it with --checkpoint {flags.workdir}"
        )
        if recipe_of(flags.model).gaze:
            print(result.trained.summary())
        if result.held_out:
            print(f"\nHeld out of training:\n{result.held_out_scores()}")
        for caution in result.trained.cautions():
            say(caution)
    return 0
