"""Draw or export events that were edited."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.event_outputs import add_event_outputs, event_outputs, write_events
from gazejax.cli.flags import add_camera_flags, add_force_flag
from gazejax.errors import InputError


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a video, or a folder of numbered pictures")
    add("--events", required=True, type=Path, metavar="FILE", help="an events CSV or an ELAN file")
    add_event_outputs(parser, "outputs")
    add_force_flag(parser)
    add_camera_flags(parser)
    parser.set_defaults(scheduler=None)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.cli.destinations import Input, plan_outputs
    from gazejax.cli.messages import report_failures
    from gazejax.files import check_outputs, printable
    from gazejax.inference.edited import read_events, video_of_table
    from gazejax.inference.track import HEAT_MAP_SIZE

    video = video_of_table(flags.input, flags.events, flags.fps)
    inputs = {flags.input.stem: Input(str(flags.input), video.files)}
    [outputs] = plan_outputs(flags, event_outputs(flags), inputs, searched=False).values()
    if not outputs:
        raise InputError("name an output: --timeline, --overlay, --chapters or --elan")
    check_outputs(outputs.values(), [*video.files, flags.events])
    events = read_events(
        video,
        flags.events,
        gaze="surprise" if "overlay" in outputs else None,
        map_size=HEAT_MAP_SIZE,
        fov_deg=flags.fov_deg,
        fisheye=flags.fisheye,
        progress=True,
    )
    write_events(video, events, outputs, flags.overlay_height)
    print(printable(f"{flags.events} -> {', '.join(map(str, outputs.values()))}"))
    return report_failures([events.damage] if events.damage else [])
