"""Fit the default model's constants to your own recorded gaze."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.flags import add_force_flag, add_reading_flags, reading_options
from gazejax.cli.messages import report_failures
from gazejax.errors import InputError


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add("recordings", nargs="+", type=Path, metavar="RECORDING", help="as for evaluate")
    add("--out", required=True, type=Path, metavar="FILE.json", help="for --params")
    add_force_flag(parser)
    add_reading_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.training.calibration import calibrate

    if flags.out.suffix.lower() != ".json":
        raise InputError(f"--out {flags.out}: must be a .json file")
    reading = reading_options(flags)
    fit = calibrate(
        flags.recordings,
        flags.out,
        reading=reading,
        force=flags.force,
        progress=True,
    )
    gain_deg = fit.default_deg - fit.calibrated_deg
    print(
        f"Mean error on {fit.frames} frames, cross-validated over {fit.folds}:\n"
        f"  center      {fit.center_deg:6.2f}°\n"
        f"  default     {fit.default_deg:6.2f}°\n"
        f"  calibrated  {fit.calibrated_deg:6.2f}°  (gain {gain_deg:+.2f}°)"
    )
    advice = (
        f"Use it with --params {flags.out}."
        if gain_deg > 0
        else "It gains nothing here: keep the default."
    )
    print(f"Wrote {flags.out}. {advice}")
    return report_failures(fit.failures)
