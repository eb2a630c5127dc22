"""Digests by which a stored result knows what it was made from, and whether that has changed."""

import functools
import hashlib
import platform
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path

from gazejax.camera import Camera
from gazejax.files import Origin, PathLike
from gazejax.files.digests import code_digest, file_digest, quick_fingerprint
from gazejax.recordings.base import Recording
from gazejax.video import Video
from gazejax.video.sources import hand_masks


def footage_files(recording: Recording) -> tuple[Path, ...]:
    """Gives the files that make a recording the one it is: its video's, if it has one."""
    return recording.video.files if recording.video else recording.files


def size_bytes(recording: Recording) -> int:
    """Gives the size of a recording's footage, by which the work on it is estimated."""
    return sum(path.stat().st_size for path in footage_files(recording))


def footage_id(recording: Recording) -> str:
    """Identifies a recording by its footage, whatever it is called and however it is labelled."""
    if recording.video and not recording.video.files:
        return video_digest(recording.video)
    return quick_fingerprint(footage_files(recording))


def origin_in(
    recordings: Iterable[Recording], command: str, settings: Mapping[str, object]
) -> Origin:
    """Describes a result that a command makes of these recordings, for the provenance record."""
    return Origin(command, {each.name: footage_files(each) for each in recordings}, settings)


def fingerprint(*recordings: Recording) -> str:
    """Digests the videos, their hand masks and the labels as read. Names and dates do not count."""
    digest = hashlib.sha256()
    for recording in recordings:
        labels = None if recording.actions is None else recording.actions.tolist()
        video = video_digest(recording.video) if recording.video else None
        digest.update(f"({video!r}, {_camera_text(recording.camera)}, {labels!r})".encode())
        if recording.video and (masks := hand_masks(recording.video)):
            digest.update(video_digest(masks).encode())
        for column in (recording.time_s, recording.gaze_px, recording.fixation):
            digest.update(b"" if column is None else column.tobytes())
    return digest.hexdigest()[:16]


def video_digest(video: Video) -> str:
    """Digests every byte of a video's files or, if it has none, every pixel."""
    digest = hashlib.sha256(repr((video.fps, video.start_s, video.end_s, video.stills)).encode())
    for path in video.files:
        digest.update(_file_digest(path))
    for picture in () if video.files else video.pictures():
        digest.update(picture.frame.to_ndarray().tobytes())
    return digest.hexdigest()[:16]


def side_digest(setting: PathLike | None) -> str | None:
    """Digests the exported weights or the .npy features that a setting names, if it names any."""
    if not setting:
        return None
    place, patterns = Path(setting), ("model.*", "weights/model.*", "*.npy")
    paths = [place] if place.is_file() else sorted(p for each in patterns for p in place.glob(each))
    return hashlib.sha256(b"".join(map(_file_digest, paths))).hexdigest()[:16] if paths else None


def software() -> dict[str, object]:
    """Describes the code and the versions that are running."""
    root, commit = Path(__file__).parents[2], None
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
        commit = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    versions = {name: version(name) for name in ("gazejax", "jax", "flax", "numpy", "av")}
    return {
        "commit": commit,
        "code": code_digest(),
        "versions": {"python": platform.python_version(), **versions},
    }


def _camera_text(camera: Camera) -> str:
    """Workdirs store a digest of this text, so a pinhole's must never change."""
    lens = f", {camera.fisheye}, {camera.intrinsics}" if camera.fisheye or camera.intrinsics else ""
    size = f"width_px={camera.width_px!r}, height_px={camera.height_px!r}"
    return f"Camera({size}, fov_deg={camera.fov_deg!r}{lens})"


def _file_digest(path: Path) -> bytes:
    status = path.stat()
    return _read_digest(path, status.st_size, status.st_ctime_ns)


@functools.cache
def _read_digest(path: Path, size: int, changed_ns: int) -> bytes:
    """The size and the time only tell the cache that the file is still the same."""
    return bytes.fromhex(file_digest(path))
