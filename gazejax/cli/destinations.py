"""From the flags that name outputs to the files that each input gets."""

import os
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gazejax.errors import InputError
from gazejax.files import Origin, Output
from gazejax.files.outputs import check_paths, refusal_of

Outputs = dict[str, Output]
"""One input's files, by the flag that asked for each."""

_TEXT_SUFFIXES = {".csv", ".eaf", ".txt", ".vtt"}
_NOT_SETTINGS = {"run", "command", "force", "inputs", "recording", "recordings", "out"}


def origin_of(flags: Namespace, inputs: Mapping[str, Sequence[Path]]) -> Origin:
    """Describes this run of a command for the provenance record."""
    given = {name: value for name, value in vars(flags).items() if value is not None}
    return Origin(flags.command, inputs, {k: v for k, v in given.items() if k not in _NOT_SETTINGS})


def plan_outputs(
    flags: Namespace,
    suffixes: Mapping[str, str],
    inputs: Mapping[str, tuple[str, Sequence[Path]]],
    searched: bool,
) -> dict[str, Outputs]:
    """Gives each input's outputs, by the name that they take in a folder.

    Args:
        flags: the command's.
        suffixes: the flags that name outputs, each with the suffix of its files.
        inputs: by that name, what each input is called in messages and the files that it is.
        searched: whether the inputs were found in a folder, and not named.
    """
    targets = {flag: getattr(flags, flag) for flag in suffixes if getattr(flags, flag)}
    is_folder = {
        flag: _is_folder(flag, target, suffixes[flag], len(inputs), searched)
        for flag, target in targets.items()
    }
    plans: dict[str, Outputs] = {}
    for name, (title, files) in inputs.items():
        origin, plans[name] = origin_of(flags, {title: files}), {}
        for flag, target in targets.items():
            output = Output(Path(target), origin, flags.force)
            plans[name][flag] = output / f"{name}{suffixes[flag]}" if is_folder[flag] else output
    return plans


def without_refused(
    plans: Mapping[str, Outputs], inputs: Iterable[Path], failures: list[str]
) -> dict[str, Outputs]:
    """Drops the inputs whose outputs would replace something of worth, with one line for all."""
    check_paths([output for plan in plans.values() for output in plan.values()], inputs)
    refused = {name for name, plan in plans.items() if refusal_of(plan.values())}
    wanted = [output for name in plans if name in refused for output in plans[name].values()]
    failures += filter(None, [refusal_of(wanted)])
    return {name: plan for name, plan in plans.items() if name not in refused}


def _is_folder(flag: str, target: str, suffix: str, count: int, searched: bool) -> bool:
    path, suffix = Path(target), Path(f"_{suffix}").suffix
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
