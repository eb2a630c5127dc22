"""The record of what gazejax wrote in a folder, and from what.

It is a hidden file with a line of JSON for each file written. Lines are only ever added, so any
number of processes can share a folder, and a batch costs no more than its files do.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gazejax.files.digests import file_digest, quick_fingerprint
from gazejax.files.stored import check_version
from gazejax.version import __version__

RECORD_NAME = ".gazejax-outputs.jsonl"
FORMAT_VERSION = 1

Entry = dict[str, Any]
"""One line of a record."""


@dataclass(frozen=True, eq=False)
class Origin:
    """The command, inputs and settings from which an output is made."""

    command: str = "python"
    inputs: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    """The files of each video or recording, by its name."""
    settings: Mapping[str, object] = field(default_factory=dict)
    state: str | None = None
    """A digest of all else that the output depends on, such as the code. While that and the rest
    stay the same it need not be made again. With None it always must."""

    @functools.cached_property
    def fingerprints(self) -> dict[str, str]:
        """Each input's fingerprint, by its name."""
        return {name: quick_fingerprint(files) for name, files in self.inputs.items()}


def entries_for(path: Path) -> list[Entry]:
    """Gives everything that gazejax has written under this name, oldest first."""
    return entries_in(path.parent).get(path.name, [])


def entries_in(folder: Path) -> Mapping[str, list[Entry]]:
    """Gives everything that gazejax has written in a folder, by file name."""
    return _record_of(folder.absolute()).refreshed()


def entry_if_unchanged(path: Path) -> Entry | None:
    """Gives the entry of a file that is, byte for byte, one that gazejax wrote under its name."""
    if not (entries := entries_for(path)):
        return None
    digest = file_digest(path)
    return next((entry for entry in reversed(entries) if entry["sha256"] == digest), None)


def is_same_origin(entry: Entry, origin: Origin) -> bool:
    """Whether an entry's file was made just as this origin would make it."""
    return (
        origin.state is not None
        and (entry.get("state"), entry["command"]) == (origin.state, origin.command)
        and entry["settings"] == json.loads(json.dumps(origin.settings, default=str))
        and set(entry["inputs"].values()) == set(origin.fingerprints.values())
    )


def record(path: Path, content: Path, origin: Origin, prediction: object = None) -> None:
    """Notes that `path` is about to have the bytes of `content`.

    Earlier entries stay valid, so it does no harm if the file then fails to appear. `prediction`
    holds values by which a predicted table is known again after a spreadsheet has saved it.
    """
    entry = {
        "format_version": FORMAT_VERSION,
        "file": path.name,
        "sha256": file_digest(content),
        "command": origin.command,
        "inputs": origin.fingerprints,
        "settings": origin.settings,
        "state": origin.state,
        "gazejax": __version__,
        **({"prediction": prediction} if prediction else {}),
    }
    line = json.dumps(entry, default=str)
    if entries_for(path)[-1:] != [json.loads(line)]:
        with path.with_name(RECORD_NAME).open("ab", buffering=0) as file:
            # The line end comes first, to part this entry from one that a full disk cut short.
            file.write(f"\n{line}".encode())


class _Record:
    """One folder's record, of which each line is read only once."""

    _entries: dict[str, list[Entry]]
    _bytes_read: int
    _last_line: bytes

    def __init__(self, path: Path) -> None:
        self._path = path
        self._forget()

    def refreshed(self) -> Mapping[str, list[Entry]]:
        if not self._path.is_file():
            self._forget()
            return self._entries
        with self._path.open("rb") as file:
            file.seek(self._bytes_read - len(self._last_line))
            if file.read(len(self._last_line)) != self._last_line:  # The folder was made anew.
                self._forget()
                file.seek(0)
            for line in file:
                try:
                    content = json.loads(line)
                except ValueError:  # It was cut short, or another process is still writing it.
                    continue
                entry = check_version(content, FORMAT_VERSION, self._path)
                self._entries[entry["file"]].append(entry)
                self._bytes_read, self._last_line = file.tell(), line
        return self._entries

    def _forget(self) -> None:
        self._entries = defaultdict(list)
        self._bytes_read, self._last_line = 0, b""


@functools.lru_cache(maxsize=64)
def _record_of(folder: Path) -> _Record:
    return _Record(folder / RECORD_NAME)
