"""Running a command over many videos, and carrying on past a bad input."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

from gazejax.cli.messages import say
from gazejax.errors import InputError, describe
from gazejax.files import check_outputs
from gazejax.files.outputs import OVERLAY, Kind, output_names, output_path, spare
from gazejax.video import Video, find_videos, open_video

Outputs = dict[str, Path]
"""One input's files, by the flag that asked for each."""


def run_batch(
    flags: Namespace, kinds: Mapping[str, Kind], work: Callable[[Video, Outputs], str | None]
) -> int:
    """Calls `work` on each input, which returns where the video broke, if it did.

    `kinds` names the flags that are outputs, and each one's kind of file.
    """
    inputs = list(dict.fromkeys(path for given in flags.inputs for path in find_videos(given)))
    several = len(flags.inputs) > 1 or inputs != flags.inputs
    plans: list[Outputs] = [{} for _ in inputs]
    for plan, name in zip(plans, output_names(inputs), strict=True):
        for flag, kind in kinds.items():
            if target := getattr(flags, flag):
                plan[flag] = output_path(flag, target, name, kind, several)
    check_outputs([path for plan in plans for path in plan.values()], inputs)
    for source, plan in zip(inputs, plans, strict=True):
        for flag, path in plan.items():
            if kinds[flag] == OVERLAY and path.resolve().parent == source.resolve():
                raise InputError(
                    f"{path}: would hide the pictures in its folder; write it elsewhere"
                )
            spare(path, kinds[flag], getattr(flags, flag))

    failures = 0
    for source, plan in zip(inputs, plans, strict=True):
        try:
            video = open_video(source, fps=flags.fps, start_s=flags.start, end_s=flags.end)
            check_outputs(plan.values(), video.files)
            if problem := work(video, plan):
                problem += f"; what decoded is in {plan['out']}"
            else:
                print(f"{source} -> {', '.join(map(str, plan.values()))}")
        except BrokenPipeError:
            raise
        except InputError as error:
            problem = str(error)
        except OSError as error:
            problem = describe(error) if error.filename else f"{source}: {error}"
        if problem:
            say(problem)
            failures += 1
    return int(failures > 0)
