"""Writing results without ever costing anyone their work.

There is one rule. A file is replaced only if gazejax wrote it and nobody has changed it since.
Where gazejax chose the name, in a folder, the file must also come from the same command and input.
"""

import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from gazejax.errors import InputError
from gazejax.files import provenance
from gazejax.files.paths import PathLike, listed
from gazejax.files.provenance import Origin
from gazejax.files.scratch import atomic, remove_abandoned, scratch_in


@dataclass(frozen=True)
class Output:
    """A path to write, with all that decides whether a file there may be replaced.

    Every function that saves a result takes one in place of a plain path.
    """

    path: Path
    origin: Origin = field(default_factory=Origin)
    force: bool = False
    in_folder: bool = False
    """Whether the user named only a folder, so that another input could get the same name."""

    @classmethod
    def of(cls, path: PathLike, force: bool = False) -> "Output":
        """Makes an output of a plain path. One that already is an output passes through."""
        output = path if isinstance(path, Output) else cls(Path(path))
        return replace(output, force=True) if force else output

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> "Output":
        return replace(self, path=self.path / name, in_folder=True)

    def objection(self) -> str | None:
        """Says why the file that is there must stay, or gives None if nothing would be lost."""
        target = self.path.resolve()
        if self.force or not (target.is_file() and target.stat().st_size):
            return None
        if not (entry := provenance.entry_if_unchanged(target)):
            if provenance.entries_for(target):
                return "has been changed since gazejax wrote it"
            return "already exists, and gazejax has no record of writing it"
        if self.in_folder and entry["command"] != self.origin.command:
            return f"holds a result of {entry['command']}, not of {self.origin.command}"
        ours = set(self.origin.fingerprints.values()) if self.in_folder else None
        if others := [name for name, id in entry["inputs"].items() if ours and id not in ours]:
            return f"holds the result for another input, which was named {listed(others)}"
        return None

    def is_current(self) -> bool:
        """Whether the file that is there is unchanged, and is what would be written again."""
        target = self.path.resolve()
        entry = target.is_file() and not self.force and provenance.entry_if_unchanged(target)
        return bool(entry and provenance.is_same_origin(entry, self.origin))

    def remove(self) -> None:
        """Removes an earlier result that no longer applies, if nothing is lost with it."""
        if not replace(self, force=False).objection():
            self.path.unlink(missing_ok=True)


@dataclass(frozen=True)
class StandardOutput(Output):
    """Takes the place of a table's file. Tables that are written to it in turn make one table."""

    path: Path = Path("-")
    force: bool = True
    _tables: Iterator[int] = field(default_factory=itertools.count)

    def print(self, table: Path) -> None:
        """Prints a table's rows at once, after its header if it is the first."""
        with table.open("rb") as file:
            if next(self._tables):
                file.readline()
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.buffer.flush()


@contextmanager
def writing(path: PathLike, force: bool = False, prediction: object = None) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` if the block completes, and records the file.

    Args:
        path: where the result goes.
        force: replaces whatever is there.
        prediction: for a predicted table, the values by which it is known again.
    """
    output = Output.of(path, force)
    if isinstance(output, StandardOutput):
        with scratch_in(Path(tempfile.gettempdir())) as scratch:
            yield scratch
            output.print(scratch)
        return
    check_outputs([output])
    with atomic(output) as scratch:
        yield scratch
        check_outputs([output])  # Someone may have saved their own file there in the meantime.
        provenance.record(output.path.resolve(), scratch, output.origin, prediction)


def write_text(path: PathLike, text: str, force: bool = False, prediction: object = None) -> None:
    """Saves UTF-8 text, with the same line ends on every system."""
    with writing(path, force, prediction) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def check_outputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike] = ()) -> None:
    """Refuses, before any long work, outputs that cannot be written or must not be."""
    wanted = [Output.of(path) for path in outputs]
    check_paths(wanted, inputs)
    if refusal := refusal_of(wanted):
        raise InputError(refusal)


def check_paths(outputs: Iterable[Output], inputs: Iterable[PathLike]) -> None:
    """Refuses what no force can allow: outputs that would replace an input or each other."""
    protected = {_identity(Path(path)) for path in inputs}
    seen: set[Path] = set()
    for output in (each for each in outputs if not isinstance(each, StandardOutput)):
        target = output.path.resolve()
        if output.path.exists() and not target.is_file():
            raise InputError(f"{output}: is not a regular file, so it cannot be an output")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{output}: cannot write in {folder}")
        if _identity(target) in protected:
            raise InputError(f"{output}: is an input, so it cannot be an output")
        if target in seen:
            raise InputError(f"{output}: two outputs would share this name")
        seen.add(target)
        remove_abandoned(folder)


def refusal_of(outputs: Iterable[Output]) -> str | None:
    """Gives one line about all the outputs that would replace something of worth, if any would."""
    objections = {output.path: why for output in outputs if (why := output.objection())}
    if not objections:
        return None
    first, *others = objections
    likewise = f" (nor may {listed(others)} be replaced)" if others else ""
    return f"{first}: {objections[first]}{likewise}; choose another name, or give --force"


def _identity(path: Path) -> object:
    """Equal for all names of one file: links, and other spellings on case-blind disks."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino
