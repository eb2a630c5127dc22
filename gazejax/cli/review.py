"""Write a page on which to check gaze, correct events and mark things, in a browser."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.flags import add_force_flag
from gazejax.cli.messages import report_failures
from gazejax.cli.study import add_footage_flags, footage_options
from gazejax.files import printable


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a video, or a tracker's recording")
    add("--out", required=True, type=Path, metavar="FILE.html", help="the page")
    add("--events", type=Path, metavar="FILE", help="an events CSV or ELAN file to start from")
    add("--things", type=Path, metavar="FILE.csv", help="example boxes of things to find and draw")
    add_force_flag(parser)
    add_footage_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.studies.review import review

    given = {"events": flags.events, "things": flags.things, "force": flags.force}
    damage = review(flags.input, flags.out, progress=True, **given, **footage_options(flags))
    print(printable(f"Open {flags.out} in a browser."))
    return report_failures([f"{damage}; the page shows what decoded"] if damage else [])
