"""Reading and writing picture files, through imageio."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gazejax.errors import InputError
from gazejax.video.streams import check_file

# Pillow's modes whose numbers need no table or formula to become grey or RGB.
_PLAIN_MODES = ("L", "RGB", "F", "I", "I;16", "I;16B", "I;16L")
# For each EXIF orientation: whether to swap the axes, and then the steps along rows and columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def read_picture(path: Path) -> np.ndarray:
    """Reads a picture file as a viewer shows it: upright, and black where it is transparent.

    Returns:
        A uint8 array (height, width) of grey, or (height, width, 3 or 4) of RGB or opaque RGBA.
    """
    return read_small(path, 0)[0]


def read_small(path: Path, halvings: int) -> tuple[np.ndarray, int]:
    """Reads a picture, halving a JPEG's sides so many times. Also returns by what they shrank."""
    with _opened(path) as file:
        image = file._image  # imageio has no option for Pillow's small decoding.
        width, height = image.size
        if halvings and not (width | height) % 2**halvings:
            image.draft(None, (width >> halvings, height >> halvings))
        factor = width // image.width
        return _shown(file, 0)[0], factor


def read_frames(path: Path) -> Iterator[tuple[np.ndarray, float | None]]:
    """Yields the pictures of an animation, each with its delay in seconds. A still has none."""
    with _opened(path) as file:
        index = 0
        try:
            while True:
                pixels, tags = _shown(file, index)
                # A photograph's further pictures are previews, and a GIF's need state no delay.
                delay_ms = tags.get("duration", 0 if "version" in tags else None)
                yield pixels, None if delay_ms is None else delay_ms / 1000
                if delay_ms is None:
                    return
                index += 1
        except EOFError:
            return


def encode_picture(pixels: np.ndarray, suffix: str, **options: Any) -> bytes:
    """Returns the contents of a picture file.

    Args:
        pixels: uint8 (height, width, 3) or, for an animated GIF, (time, height, width, 3).
        suffix: names the format, such as ".png", ".jpg" or ".gif".
        options: as Pillow takes them, such as a JPEG's `quality` or a GIF's `duration` in ms.

    Example:
        >>> encode_picture(np.zeros((4, 4, 3), np.uint8), ".png")[1:4]
        b'PNG'
    """
    import imageio.v3 as imageio

    return imageio.imwrite("<bytes>", pixels, plugin="pillow", extension=suffix, **options)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import imageio.v3 as imageio
    from PIL.Image import DecompressionBombError

    check_file(path)
    try:
        # Given a name, imageio would look for addresses and archives in it.
        with path.open("rb") as stream, imageio.imopen(stream, "r", plugin="pillow") as file:
            yield file
    except (OSError, SyntaxError, ValueError, IndexError, DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "is not a picture, or is damaged or cut short"
        raise InputError(f"{path}: {cause}") from error


def _shown(file: Any, index: int) -> tuple[np.ndarray, dict[str, Any]]:
    tags = file.metadata(index=index)
    mode = None
    if tags["mode"] not in _PLAIN_MODES[2:] and ("transparency" in tags or "A" in tags["mode"]):
        mode = "RGBA"
    elif tags["mode"] not in _PLAIN_MODES:
        mode = "RGB"
    pixels = file.read(index=index, mode=mode, writeable_output=False)
    if pixels.dtype != np.uint8:
        white = 1 if pixels.dtype.kind == "f" else 65535
        pixels = (np.nan_to_num(pixels / white).clip(0, 1) * 255).round().astype(np.uint8)
    if mode == "RGBA" and pixels[..., 3].min() < 255:
        pixels = (pixels[..., :3].astype(np.uint16) * pixels[..., 3:] // 255).astype(np.uint8)
    # Only now are the tags complete, and a TIFF, which Pillow turns itself, has lost its own.
    tags = file.metadata(index=index, exclude_applied=False)
    swap, down, across = _UPRIGHT.get(tags.get("Orientation"), (False, 1, 1))
    return (pixels.swapaxes(0, 1) if swap else pixels)[::down, ::across], tags
