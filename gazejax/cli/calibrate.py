"""Fit a model to a wearer and camera, from a few marked looks or from recorded gaze."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.flags import add_force_flag, add_reading_flags, reading_options
from gazejax.cli.messages import report_failures
from gazejax.errors import InputError
from gazejax.models.registry import DEFAULT_MODEL


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add("recordings", nargs="+", type=Path, metavar="RECORDING", help="as for evaluate")
    add("--out", required=True, type=Path, metavar="FILE.json", help="for --params")
    add("--model", default=DEFAULT_MODEL, metavar="NAME", help="surprise or surprise-deep")
    add_force_flag(parser)
    add_reading_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.training.calibration import calibrate
    from gazejax.training.calibration.looks import FEW_LOOKS

    if flags.out.suffix.lower() != ".json":
        raise InputError(f"--out {flags.out}: must be a .json file")
    reading = reading_options(flags)
    fit = calibrate(
        flags.recordings,
        flags.out,
        model=flags.model,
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
    chosen = "" if flags.model == DEFAULT_MODEL else f"--model {flags.model} "
    advice = f"Use it with {chosen}--params {flags.out}."
    if fit.looks <= FEW_LOOKS:
        right_deg, below_deg = (fit.constants[f"prior_{way}_deg"] for way in ("right", "below"))
        print(
            f"{fit.looks} looks check the gain only roughly, and fit only where gaze rests: "
            f"{abs(right_deg):.1f}° {'left' if right_deg < 0 else 'right'} of the camera's axis "
            f"and {abs(below_deg):.1f}° {'above' if below_deg < 0 else 'below'} it."
        )
    elif gain_deg <= 0:
        advice = "It gains nothing here: keep the default."
    print(f"Wrote {flags.out}. {advice}")
    return report_failures(fit.failures)
