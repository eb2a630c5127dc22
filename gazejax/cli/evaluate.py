"""Score models on recorded gaze and action labels."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.flags import (
    add_force_flag,
    add_model_flags,
    add_reading_flags,
    model_options,
    reading_options,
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
    add("--model", metavar="A,B", help="default: surprise; the controls always appear")
    add("--out", type=Path, metavar="DIR", help="write CSV tables, scores.json and report.html")
    add("--protocol", default="gazejax", metavar="NAME", help="gazejax, dfg, huang or glc")
    add(
        "--predictions",
        type=Path,
        metavar="PATH",
        help="another tool's gaze CSV, or a folder of them",
    )
    add("--horizons", action="store_true", help="score the anticipation of --checkpoint instead")
    add_force_flag(parser)
    add_reading_flags(parser)
    add_model_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.evaluation import evaluate

    if flags.horizons:
        return _horizons(flags)
    if flags.model == "c3d":
        return _recognition(flags)
    scores = evaluate(
        flags.recordings,
        flags.model,
        protocol=flags.protocol,
        out=flags.out,
        predictions=flags.predictions,
        seed=flags.seed,
        force=flags.force,
        progress=True,
        **reading_options(flags)._asdict(),
        **model_options(flags)._asdict(),
    )
    print(scores)
    if flags.out:
        print(f"\nReport: {flags.out / 'report.html'}")
    return report_failures(scores.failures)


def _recognition(flags: Namespace) -> int:
    from gazejax.evaluation.recognition import recognise
    from gazejax.files.tables import write_csv

    print(result := recognise(flags.recordings, flags.checkpoint, reading_options(flags)))
    if flags.out:
        write_csv(flags.out / "confusion.csv", result.confusion.reset_index())
    return 0


def _horizons(flags: Namespace) -> int:
    from gazejax.evaluation.horizons import horizon_summary, score_horizons
    from gazejax.files.tables import write_csv
    from gazejax.models.future import MODELS
    from gazejax.recordings import open_recordings
    from gazejax.training import storage

    trained = storage.load(flags.checkpoint, [flags.model] if flags.model in MODELS else MODELS)
    found = open_recordings(flags.recordings, reading_options(flags), progress=True)
    table = score_horizons(found.having("gaze"), trained, flags.protocol, progress=True)
    print(horizon_summary(table))
    if flags.out:
        write_csv(flags.out / "horizon_scores.csv", table.reset_index())
    return report_failures(found.failures)
