"""Finds an encoder's weights: in a copy that the user names, in the cache, or on the hub."""

import functools
import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path

from gazejax.errors import InputError

_FILE_NAME = "model.safetensors"


@dataclass(frozen=True)
class PublishedWeights:
    """A `model.safetensors` file on huggingface.co."""

    repository: str
    sha256: str
    """The file's digest, by which a damaged download is told from a good one."""
    variable: str
    """The environment variable that names a local copy, or its folder, for use offline."""

    def path(self) -> Path:
        """Returns the local copy if one is named, and otherwise a checked download."""
        if not (named := os.environ.get(self.variable)):
            return _downloaded(self)
        path = Path(named) / _FILE_NAME if Path(named).is_dir() else Path(named)
        if not path.is_file():
            raise InputError(f"{path}: {self.variable} names it, but there is no such file")
        return path


@functools.cache
def _downloaded(weights: PublishedWeights) -> Path:
    """The cached file if it is intact. One that is not is fetched again."""
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(weights.repository, _FILE_NAME)
    if isinstance(cached, str) and _sha256(cached) == weights.sha256:
        return Path(cached)
    advice = f"try again, or set {weights.variable} to a copy of its {_FILE_NAME}"
    # The hub logs every retry, and a failure is to be one line.
    hub_log = logging.getLogger("huggingface_hub")
    level = hub_log.level
    hub_log.setLevel(logging.ERROR)
    try:
        path = huggingface_hub.hf_hub_download(
            weights.repository, _FILE_NAME, force_download=isinstance(cached, str)
        )
    except Exception as error:  # The hub passes on the errors of several transports unwrapped.
        cause = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
        raise InputError(
            f"could not download {weights.repository} from huggingface.co{cause}; {advice}"
        ) from error
    finally:
        hub_log.setLevel(level)
    if _sha256(path) != weights.sha256:
        raise InputError(f"the download of {weights.repository} arrived damaged; {advice}")
    return Path(path)


def _sha256(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
