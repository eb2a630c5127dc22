"""`NAME.json`, the small file that says through what lens the video `NAME` was filmed.

    {"fov_deg": 120, "fisheye": true}

Other programs leave files of that name too, so one that never mentions `fov_deg` is passed over.
"""

from pathlib import Path

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files import read_json


def lens_file_of(video: Path) -> Path:
    """Where the lens file of a video, or of a folder of pictures, would be."""
    return video.parent / f"{video.name if video.is_dir() else video.stem}.json"


def stored_camera(path: Path, size_px: tuple[int, int]) -> Camera | None:
    """The camera that a lens file gives to frames of this width and height.

    Returns None if there is no such file, or if it is about something else.
    """
    # Without its zero bytes, text in UTF-16 can be searched like any other.
    if not path.is_file() or b"fov_deg" not in path.read_bytes().replace(b"\0", b"").lower():
        return None
    content = read_json(path)
    fields = {key.lower(): v for key, v in content.items()} if isinstance(content, dict) else {}
    if fields.get("fov_deg") is None:
        return None
    fisheye = fields.get("fisheye")
    if fisheye not in (None, True, False):
        raise InputError(f"{path}: fisheye must be true or false, without quotation marks")
    try:
        return Camera(*size_px, float(fields["fov_deg"]), bool(fisheye))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path}: fov_deg must be a number from 5 to under 180, or to under 360 for a fisheye"
        ) from error
