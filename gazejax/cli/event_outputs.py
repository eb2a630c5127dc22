"""The pictures and exports of events, which `segment` and `draw` share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gazejax.cli.flags import add_overlay_height_flag
from gazejax.files import Output

if TYPE_CHECKING:
    from gazejax.inference.events import Events
    from gazejax.video import Video


def add_event_outputs(parser: ArgumentParser, title: str) -> None:
    """Declares the flags that name them, as a group with this title."""
    add = parser.add_argument_group(title).add_argument
    add("--timeline", metavar="FILE.png", help="key frames, boundaries and the surprise curve")
    add("--chapters", metavar="FILE.vtt", help="WebVTT chapters")
    add("--elan", metavar="FILE.eaf", help="an ELAN document, or with FILE.txt text to import")
    add("--overlay", metavar="FILE.mp4", help="events and gaze drawn on the video")
    add_overlay_height_flag(parser)


def event_outputs(flags: Namespace) -> dict[str, str]:
    """Gives the suffix of each output's files, having split `--elan` into its two forms."""
    named = Path(flags.elan or "").suffix.lower()
    flags.eaf = flags.elan if named in (".eaf", "") else None  # A folder gets both forms.
    flags.elan = None if named == ".eaf" else flags.elan
    return {
        "timeline": ".png",
        "chapters": ".vtt",
        "elan": ".txt",
        "eaf": ".eaf",
        "overlay": ".mp4",
    }


def write_events(
    video: "Video", events: "Events", outputs: Mapping[str, Output], height_px: int | None
) -> None:
    """Writes those of them that are among `outputs`. The overlay needs `events.gaze`."""
    exports = {"chapters": events.to_vtt, "elan": events.to_elan, "eaf": events.to_elan}
    for flag in filter(outputs.__contains__, exports):
        exports[flag](outputs[flag])
    if "timeline" in outputs:
        from gazejax.viz.timeline import write_timeline

        write_timeline(video, events, outputs["timeline"], title=Path(video.name).name)
    if events.gaze and "overlay" in outputs:
        from gazejax.viz.overlay import write_overlay

        write_overlay(video, events.gaze, outputs["overlay"], events=events, height_px=height_px)
