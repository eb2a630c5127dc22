"""Cut videos into events."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.destinations import Outputs
from gazejax.cli.flags import add_video_flags, model_options
from gazejax.errors import InputError
from gazejax.models import registry

_OUTPUTS = {
    "out": ".csv",
    "timeline": ".png",
    "chapters": ".vtt",
    "elan": ".eaf",
    "gaze": ".gaze.csv",
    "overlay": ".mp4",
}


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add_video_flags(parser)
    add = parser.add_argument
    add("--model", default="surprise", metavar="NAME", help="see `gazejax models`")
    add(
        "--coarseness", type=float, metavar="X", help="2 gives about half as many events; default 1"
    )
    add("--count", type=int, metavar="N", help="exactly this many events")
    add("--streaming", action="store_true", help="look at most one second ahead")
    add(
        "--groups",
        type=int,
        metavar="N",
        help="how many labels to use (default: the video decides)",
    )
    add("--features", metavar="SOURCE", help="an encoder, a trained c3d, or .npy file(s)")
    add("--checkpoint", type=Path, metavar="DIR", help="a training workdir or exported weights")
    add = parser.add_argument_group(
        "further outputs, each a folder for several inputs"
    ).add_argument
    add("--timeline", metavar="FILE.png", help="key frames, boundaries and the surprise curve")
    add("--chapters", metavar="FILE.vtt", help="WebVTT chapters")
    add("--elan", metavar="FILE.eaf", help="an ELAN document, or with FILE.txt text to import")
    add("--gaze", metavar="FILE.csv", help="predicted gaze, from the same decoding pass")
    add("--overlay", metavar="FILE.mp4", help="events and gaze drawn on the video")


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.cli.batch import run_batch
    from gazejax.inference.segmentation import segment
    from gazejax.inference.track import HEAT_MAP_SIZE
    from gazejax.video import Video

    options = model_options(flags)
    model = registry.build(flags.model, options, "events")
    one_array = flags.features and Path(flags.features).suffix == ".npy"
    if one_array and len(flags.inputs) > 1:
        raise InputError("--features: for several inputs, give a folder of NAME.npy files")

    def work(video: Video, outputs: Outputs) -> str | None:
        events = segment(
            video,
            model,
            groups=flags.groups,
            gaze="surprise" if flags.gaze or flags.overlay else None,
            map_size=HEAT_MAP_SIZE if flags.overlay else None,
            fov_deg=flags.fov_deg,
            fisheye=flags.fisheye,
            progress=True,
        )
        for flag, write in (
            ("out", events.to_csv),
            ("chapters", events.to_vtt),
            ("elan", events.to_elan),
        ):
            if flag in outputs:
                write(outputs[flag])
        if flags.timeline:
            from gazejax.viz.timeline import write_timeline

            write_timeline(video, events, outputs["timeline"], title=Path(video.name).name)
        if events.gaze and flags.gaze:
            events.gaze.to_csv(outputs["gaze"])
        if events.gaze and flags.overlay:
            from gazejax.viz.overlay import write_overlay

            write_overlay(video, events.gaze, outputs["overlay"], events=events, progress=True)
        return events.damage

    as_text = (flags.elan or "").lower().endswith(".txt")
    return run_batch(flags, _OUTPUTS | ({"elan": ".txt"} if as_text else {}), work)
