"""Serialise the model's step, to run it with JAX alone."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.destinations import settings_of
from gazejax.cli.flags import add_force_flag
from gazejax.errors import InputError
from gazejax.files import Origin, Output, check_outputs
from gazejax.models import registry


def size(text: str) -> tuple[int, int]:
    """Reads a width and a height, written as in 640x480."""
    width, height = map(int, text.lower().replace("×", "x").split("x"))
    return width, height


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="FILE", help="for jax.export.deserialize")
    add("--model", default=registry.DEFAULT_MODEL, metavar="NAME", help="a surprise model")
    add("--size", type=size, default=(640, 480), metavar="WxH", help="of the pictures (640x480)")
    add("--fov-deg", type=float, metavar="DEG", help="horizontal field of view (default 80)")
    add("--fisheye", action="store_true", help="the lens is a fisheye, as in action cameras")
    add("--fps", type=float, default=30.0, help="the nominal frame rate (default 30)")
    add("--seed", type=int, default=0, metavar="N", help="for models that draw at random")
    add("--params", type=Path, metavar="FILE", help="constants from `gazejax calibrate`")
    add_force_flag(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.camera import DEFAULT_FOV_DEG, Camera
    from gazejax.inference.exporting import export
    from gazejax.video.base import MAX_SIDE_PX
    from gazejax.video.sequence import check_fps

    if not 1 <= min(flags.size) <= max(flags.size) <= MAX_SIDE_PX:
        raise InputError(f"--size: each side must be from 1 to {MAX_SIDE_PX} pixels")
    check_fps(flags.fps)
    fov_deg = DEFAULT_FOV_DEG if flags.fov_deg is None else flags.fov_deg
    camera = Camera(flags.size[0], flags.size[1], fov_deg, flags.fisheye)
    out = Output(flags.out, Origin("export", settings=settings_of(flags)), flags.force)
    check_outputs([out], filter(None, [flags.params]))
    export(out, camera, flags.model, fps=flags.fps, seed=flags.seed, params=flags.params)
    print(f"Wrote {flags.out}, for RGB pictures of {camera.width_px}×{camera.height_px}")
    return 0
