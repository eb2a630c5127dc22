"""The JSON files that gazejax stores, each of which states the version of its format."""

import json
from pathlib import Path
from typing import Any

from gazejax.errors import InputError


def as_json(content: Any) -> str:
    """Formats content as the text of a JSON file."""
    return json.dumps(content, indent=1) + "\n"


def read_json(path: Path) -> Any:
    """Reads a JSON file, and names it if it is not one."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is not valid JSON ({error})") from error


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """Reads a stored file whose `format_version` is anything from 1 to `newest`."""
    return check_version(read_json(path), newest, path)


def check_version(content: Any, newest: int, path: Path) -> dict[str, Any]:
    """Returns what was read from `path`, unless this version of gazejax cannot understand it."""
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(f"{path}: has no format_version, so gazejax did not write it")
    if content["format_version"] not in range(1, newest + 1):
        raise InputError(
            f"{path}: its format_version is {content['format_version']}, and the newest known "
            f"is {newest}; update gazejax"
        )
    return content
