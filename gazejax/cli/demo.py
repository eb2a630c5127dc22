"""Run on synthetic scenes, with no input needed."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.destinations import settings_of
from gazejax.cli.flags import add_force_flag
from gazejax.files import Origin, Output, check_outputs


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    parser.add_argument("--out", type=Path, default=Path("gazejax-demo"), metavar="DIR")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="chooses the scene")
    add_force_flag(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    import numpy as np

    from gazejax.camera import Camera
    from gazejax.inference.segmentation import segment
    from gazejax.inference.track import HEAT_MAP_SIZE
    from gazejax.metrics.gaze import angular_error_deg
    from gazejax.studies.demo import demo_study
    from gazejax.video import synthetic
    from gazejax.viz.overlay import write_overlay
    from gazejax.viz.timeline import write_timeline

    folder = Output(flags.out, Origin("demo", settings=settings_of(flags)), flags.force)
    names = ("gaze.csv", "events.csv", "timeline.png", "overlay.mp4")
    gaze_csv, events_csv, timeline, overlay = outputs = [folder / name for name in names]
    check_outputs(outputs)
    video, true_px, actions = synthetic.scene(abs(flags.seed))
    camera = Camera(video.width_px, video.height_px, synthetic.FOV_DEG)
    events = segment(video, gaze="surprise", fov_deg=camera.fov_deg, map_size=HEAT_MAP_SIZE)
    assert events.gaze
    events.gaze.to_csv(gaze_csv)
    events.to_csv(events_csv)
    write_timeline(video, events, timeline, title="Synthetic scene")
    caption = "Synthetic scene. Ring: predicted gaze. Cross: true gaze."
    write_overlay(
        video,
        events.gaze,
        overlay,
        events=events,
        recorded_px=true_px,
        caption=caption,
        progress=True,
    )

    model_deg, centre_deg = (
        angular_error_deg(xy, true_px / camera.size_px, camera.lens).mean()
        for xy in (events.gaze.xy_px / camera.size_px, np.full(2, 0.5))
    )
    print(
        f"On a synthetic scene of {video.span_s:g} s, which shows the tool and proves nothing:\n"
        f"  gaze error {model_deg:.1f}° (the frame's centre: {centre_deg:.1f}°)\n"
        f"  {len(events)} events found ({1 + (actions[1:] != actions[:-1]).sum()} scripted)\n"
        f"Wrote overlay.mp4, timeline.png, gaze.csv and events.csv in {flags.out}"
    )
    page = flags.out / demo_study(folder).page.relative_to(flags.out.absolute())
    print(f"Open {page} for a study of four such scenes")
    return 0
