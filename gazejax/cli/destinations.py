"""From the flags that name outputs to the files that each input gets, and which are still due."""

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gazejax.errors import InputError
from gazejax.files import Origin, Output
from gazejax.files.digests import code_digest, stamp
from gazejax.files.outputs import StandardOutput, check_paths, refusal_of
from gazejax.models.registry import DEFAULT_MODEL, is_built_in

Outputs = dict[str, Output]
"""One input's files, by the flag that asked for each."""

STANDARD_STREAM = "-"

_TEXT_SUFFIXES = {".csv", ".eaf", ".txt", ".vtt"}
_NOT_SETTINGS = {"run", "command", "force", "jobs", "scheduler", "inputs", "recording", "out"}


class Input(NamedTuple):
    """A video or a recording, as far as its outputs depend on it."""

    title: str
    """What it is called in messages."""
    footage: Sequence[Path]
    """The files that make it the input that it is."""
    beside: Sequence[Path] = ()
    """Further files that its results depend on, or would if they were there."""

    @property
    def size_bytes(self) -> int:
        """How much there is to read."""
        return sum(path.stat().st_size for path in self.footage)


def settings_of(flags: Namespace) -> dict[str, object]:
    """Gives the flags that a command's results depend on, for the provenance record."""
    return {k: v for k, v in vars(flags).items() if v is not None and k not in _NOT_SETTINGS}


def plan_outputs(
    flags: Namespace,
    suffixes: Mapping[str, str],
    inputs: Mapping[str, Input],
    searched: bool,
    joint: bool = False,
) -> dict[str, Outputs]:
    """Gives each input's outputs, by the name that they take in a folder.

    Args:
        flags: the command's.
        suffixes: the flags that name outputs, each with the suffix of its files.
        inputs: by that name.
        searched: whether the inputs were found in a folder, and not named.
        joint: whether each result depends on all the inputs.
    """
    targets = {flag: getattr(flags, flag) for flag in suffixes if getattr(flags, flag)}
    is_folder = {
        flag: _is_folder(flag, target, suffixes[flag], len(inputs), searched)
        for flag, target in targets.items()
    }
    settings = {k: v for k, v in settings_of(flags).items() if k not in suffixes}
    values = [v for each in settings.values() for v in (each if isinstance(each, list) else [each])]
    named = [Path(value) for value in values if isinstance(value, str | Path)]
    named += [path for each in inputs.values() for path in each.footage] if joint else []
    shared = code_digest() + stamp(named)
    # Nothing shows whether a pipe, which has no files, or a user's own model has changed.
    is_known = is_built_in(getattr(flags, "model", None) or DEFAULT_MODEL)
    plans: dict[str, Outputs] = {}
    for name, (title, footage, beside) in inputs.items():
        state = shared + stamp([*footage, *beside]) if footage and is_known else None
        origin = Origin(flags.command, {title: footage}, settings, state)
        plans[name] = {}
        for flag, target in targets.items():
            if target == STANDARD_STREAM:
                plans[name][flag] = StandardOutput()
                continue
            output = Output(
                Path(target).absolute() if flags.scheduler else Path(target), origin, flags.force
            )
            plans[name][flag] = output / f"{name}{suffixes[flag]}" if is_folder[flag] else output
    return plans


def unfinished(
    plans: Mapping[str, Outputs],
    inputs: Mapping[str, Input],
    failures: list[str],
    all_or_none: bool = False,
) -> dict[str, Outputs]:
    """Keeps the inputs that have an output missing or stale, and says how many have not.

    Those whose outputs would replace something of worth are dropped, with one failure for all.
    With `all_or_none`, no input counts as finished unless all are.
    """
    protected = [path for each in inputs.values() for path in (*each.footage, *each.beside)]
    check_paths([output for plan in plans.values() for output in plan.values()], protected)
    due = {
        name: plan for name, plan in plans.items() if not all(map(Output.is_current, plan.values()))
    }
    refused = {name: plan for name, plan in due.items() if refusal_of(plan.values())}
    failures += filter(None, [refusal_of(o for plan in refused.values() for o in plan.values())])
    if all_or_none and len(due) > len(refused):
        due = dict(plans)
    if finished := len(plans) - len(due):
        print(f"{finished} of {len(plans)} inputs are up to date; --force does them again")
    return {name: plan for name, plan in due.items() if name not in refused}


def marked_as_damaged(outputs: Outputs) -> Outputs:
    """Keeps outputs from counting as finished, so that a rerun reports their damage again."""
    return {flag: replace(o, origin=replace(o.origin, state=None)) for flag, o in outputs.items()}


def _is_folder(flag: str, target: str, suffix: str, count: int, searched: bool) -> bool:
    path, suffix = Path(target), Path(f"_{suffix}").suffix
    if target == STANDARD_STREAM:
        if flag != "out" or count > 1:
            raise InputError(f"--{flag} -: only the table of one input can go to standard output")
        return False
    if path.is_dir() or target.endswith(("/", os.sep)):
        return True
    is_file = path.exists() or path.suffix.lower() == suffix
    if count > 1 and is_file:
        raise InputError(f"--{flag} {target}: there are {count} inputs, so this must be a folder")
    if (count > 1 or searched) and not is_file:
        return True
    # Text can be called anything, but a slip such as `--out second.mp4` must not cost a video.
    is_media = suffix not in _TEXT_SUFFIXES or path.suffix.lower() in (".mp4", ".png")
    if is_media and path.suffix.lower() != suffix:
        raise InputError(f"--{flag} {target}: must be a {suffix} file, or a folder that ends in /")
    return False
