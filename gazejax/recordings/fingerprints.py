"""Digests by which a stored result knows whether its data and its code have changed."""

import functools
import hashlib
import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from gazejax.files import PathLike
from gazejax.video import Video
from gazejax.video.sources import hand_masks

if TYPE_CHECKING:
    from gazejax.recordings import Recording


def fingerprint(*recordings: "Recording") -> str:
    """Of the videos, their hand masks and the labels as read. Names and dates do not count."""
    digest = hashlib.sha256()
    for recording in recordings:
        labels = None if recording.actions is None else recording.actions.tolist()
        video = video_digest(recording.video) if recording.video else None
        digest.update(repr((video, recording.camera, labels)).encode())
        if recording.video and (masks := hand_masks(recording.video)):
            digest.update(video_digest(masks).encode())
        for column in (recording.time_s, recording.gaze_px, recording.fixation):
            digest.update(b"" if column is None else column.tobytes())
    return digest.hexdigest()[:16]


def video_digest(video: Video) -> str:
    digest = hashlib.sha256(repr((video.fps, video.start_s, video.end_s, video.stills)).encode())
    for path in video.files:
        digest.update(_file_digest(path))
    for picture in () if video.files else video.pictures():
        digest.update(picture.frame.to_ndarray().tobytes())
    return digest.hexdigest()[:16]


def side_digest(setting: PathLike | None) -> str | None:
    """Of the exported weights or the .npy features that a setting names, if it names any."""
    if not setting:
        return None
    place, patterns = Path(setting), ("model.*", "weights/model.*", "*.npy")
    paths = [place] if place.is_file() else sorted(p for each in patterns for p in place.glob(each))
    return hashlib.sha256(b"".join(map(_file_digest, paths))).hexdigest()[:16] if paths else None


def provenance() -> dict[str, object]:
    """The code and the versions that are running."""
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


@functools.cache
def code_digest(*folders: Path) -> str:
    """Of gazejax's own source, and of the Python files in any further folders."""
    digest = hashlib.sha256()
    for folder in (Path(__file__).parents[1], *folders):
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _file_digest(path: Path) -> bytes:
    status = path.stat()
    return _read_digest(path, status.st_size, status.st_ctime_ns)


@functools.cache
def _read_digest(path: Path, size: int, changed_ns: int) -> bytes:
    """The size and the time only tell the cache that the file is still the same."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
