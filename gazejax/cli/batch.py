"""Running a command over many videos, and carrying on past a bad input."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

from gazejax.batch import files_of, find_inputs
from gazejax.cli.destinations import Outputs, plan_outputs, without_refused
from gazejax.cli.messages import report_failures, say
from gazejax.errors import describe, is_expected
from gazejax.files import printable
from gazejax.video import Video, open_video


def run_batch(
    flags: Namespace, suffixes: Mapping[str, str], work: Callable[[Video, Outputs], str | None]
) -> int:
    """Calls `work` on each input, and returns the exit status.

    Args:
        flags: with the inputs, and the options for opening them.
        suffixes: the flags that name outputs, each with the suffix of its files.
        work: writes one video's outputs, and returns where the video broke, if it did.
    """
    inputs, notes, failures = find_inputs(flags.inputs, with_pictures=flags.fps is not None)
    for note in notes:
        say(note)
    footage = {name: (str(path), files_of(path)) for name, path in inputs.items()}
    searched = list(inputs.values()) != flags.inputs
    plans = plan_outputs(flags, suffixes, footage, searched)
    plans = without_refused(
        plans, [path for _, files in footage.values() for path in files], failures
    )
    status = report_failures(failures) or int(not inputs)
    for name, outputs in plans.items():
        if problem := _attempt(inputs[name], outputs, flags, work):
            say(problem)
            status = 1
    return status


def _attempt(
    source: Path, outputs: Outputs, flags: Namespace, work: Callable[[Video, Outputs], str | None]
) -> str | None:
    try:
        video = open_video(source, fps=flags.fps, start_s=flags.start, end_s=flags.end)
        damage = work(video, outputs)
    except Exception as error:
        if not is_expected(error):
            raise
        problem = describe(error)
        return problem if isinstance(error, ValueError) else f"{source}: {problem}"
    if damage:
        return f"{damage}; what decoded is in {outputs['out']}"
    print(printable(f"{source} -> {', '.join(map(str, outputs.values()))}"))
    return None
