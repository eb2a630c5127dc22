"""Score models on recorded gaze and action labels."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.flags import (
    REPEATED_PATH,
    add_batch_flags,
    add_examples_flag,
    add_force_flag,
    add_model_flags,
    add_reading_flags,
    reading_options,
    with_absolute_paths,
)
from gazejax.cli.messages import report_failures


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add(
        "recordings",
        nargs="+",
        type=Path,
        metavar="RECORDING",
        help="a tracker's or data set's folder, or a plain recording",
    )
    add(
        "--model",
        action="append",
        metavar="A,B",
        help="names, or your own as [NAME=]package.module:name (default: surprise)",
    )
    add("--out", type=Path, metavar="DIR", help="write CSV tables, scores.json and report.html")
    add("--protocol", default="gazejax", metavar="NAME", help="gazejax, dfg, huang or glc")
    add(
        "--predictions",
        **REPEATED_PATH,
        help="another tool's gaze CSV, events CSV or maps, or a folder of them (can be repeated)",
    )
    add("--horizons", action="store_true", help="score anticipation instead of present gaze")
    add("--with-training-data", action="store_true", help="also score what a model learnt from")
    add_examples_flag(parser)
    add_force_flag(parser)
    add_batch_flags(parser)
    add_reading_flags(parser)
    add_model_flags(parser, several=True)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.evaluation import evaluate

    flags = with_absolute_paths(flags) if flags.scheduler else flags
    scores = evaluate(
        flags.recordings,
        flags.model,
        protocol=flags.protocol,
        out=flags.out,
        predictions=flags.predictions,
        horizons=flags.horizons,
        with_training_data=flags.with_training_data,
        seed=flags.seed,
        jobs=flags.jobs,
        scheduler=flags.scheduler,
        force=flags.force,
        progress=True,
        **reading_options(flags)._asdict(),
        checkpoint=flags.checkpoint,
        params=flags.params,
        examples=flags.examples,
    )
    print(scores)
    if flags.out:
        print(f"\nReport: {flags.out / 'report.html'}")
    return report_failures(scores.failures)
