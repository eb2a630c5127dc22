"""Running a command over many videos, and carrying on past a bad input."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from gazejax.batch import PerProcess, Task, files_of, find_inputs, run_tasks
from gazejax.cli.destinations import (
    STANDARD_STREAM,
    Input,
    Outputs,
    marked_as_damaged,
    plan_outputs,
    unfinished,
)
from gazejax.cli.flags import with_absolute_paths, workers_of
from gazejax.cli.messages import report_failures, say
from gazejax.cli.pipes import is_piped, open_pipe
from gazejax.errors import InputError
from gazejax.files import check_outputs, printable
from gazejax.files.lens_file import lens_file_of
from gazejax.files.scratch import remove_abandoned
from gazejax.video import Video, open_video
from gazejax.video.chapters import Chapters
from gazejax.video.proxy import proxy_places


class Steps(NamedTuple):
    """What a command does with each video. Any of it may happen in another process."""

    suffixes: Mapping[str, str]
    """The flags that name outputs, each with the suffix of its files."""
    build: Callable[[Namespace], Any]
    """Makes the model, once in each process."""
    compute: Callable[["Job"], Any]
    """Runs the model on a video. Its result has the attribute `damage`."""
    write: Callable[["Job", Any], None]
    """Writes that result."""
    together: Callable[[Namespace, list[Any]], Sequence[Any]] | None = None
    """If given, it sees all the inputs' results before any is written, and returns new ones."""
    as_it_comes: Callable[["Job"], Iterator[Any]] | None = None
    """If given, it yields parts of the result at once when both ends of the command are pipes."""


@dataclass
class Job:
    """One video's part in a command."""

    flags: Namespace
    model: PerProcess
    """Call it to get the model."""
    source: Path | Chapters
    outputs: Outputs

    @cached_property
    def video(self) -> Video:
        """The input, opened as the flags say."""
        flags = self.flags
        return open_video(
            self.source,
            fps=flags.fps,
            start_s=flags.start,
            end_s=flags.end,
            proxy=bool(flags.proxy),
        )


def run_batch(flags: Namespace, steps: Steps) -> int:
    """Takes each input whose outputs are missing or stale through the steps.

    Returns the exit status.
    """
    if is_piped(flags):
        return _run_on_pipe(flags, steps)
    flags = with_absolute_paths(flags) if flags.scheduler else flags
    sources, notes, failures = find_inputs(flags.inputs, with_pictures=flags.fps is not None)
    for note in notes:
        say(note)
    inputs = {name: _as_input(path, flags.proxy) for name, path in sources.items()}
    searched = list(sources.values()) != flags.inputs
    plans = plan_outputs(flags, steps.suffixes, inputs, searched, bool(steps.together))
    plans = unfinished(plans, inputs, failures, all_or_none=bool(steps.together))
    model = PerProcess(partial(steps.build, flags))
    if plans:
        model()  # So that a wrong option gets one line, and not one for each input.
    report_failures(failures)

    def run(works: Mapping[str, Callable[[], Any]]) -> Iterator[tuple[str, Any]]:
        tasks = [Task(inputs[name].title, works[name], inputs[name].size_bytes) for name in works]
        for name, outcome in zip(works, run_tasks(tasks, workers_of(flags), True), strict=True):
            if outcome.failure:
                failures.append(outcome.failure)
                say(outcome.failure)
            else:
                yield name, outcome.result

    jobs = {name: Job(flags, model, sources[name], plans[name]) for name in plans}
    works = {name: partial(_compute_and_write, steps, job) for name, job in jobs.items()}
    if steps.together:
        results = dict(run({name: partial(steps.compute, job) for name, job in jobs.items()}))
        joint = steps.together(flags, [*results.values()]) if results else ()
        pairs = zip(results, joint, strict=True)
        works = {name: partial(_write, steps, jobs[name], result) for name, result in pairs}
    for name, damage in run(works):
        failures += filter(None, [damage])
        _announce(jobs[name], damage)
    remove_abandoned.cache_clear()  # A worker that was killed has left its scratch.
    for output in (output for plan in plans.values() for output in plan.values()):
        remove_abandoned(output.path.resolve().parent)
    return int(bool(failures) or not inputs)


def _run_on_pipe(flags: Namespace, steps: Steps) -> int:
    if len(flags.inputs) > 1 or flags.scheduler:
        raise InputError("-: standard input must be the only input, and cannot go to a cluster")
    [outputs] = plan_outputs(flags, steps.suffixes, {"stdin": Input("-", [])}, False).values()
    if again := [flag for flag in outputs if steps.suffixes[flag] in (".mp4", ".png")]:
        raise InputError(f"--{again[0]} reads the video a second time, which a pipe cannot give")
    check_outputs(outputs.values())
    job = Job(flags, PerProcess(partial(steps.build, flags)), flags.inputs[0], outputs)
    job.model()
    job.video = open_pipe(flags)
    only_rows = flags.out == STANDARD_STREAM and len(outputs) == 1
    if only_rows and steps.as_it_comes:
        for rows in steps.as_it_comes(job):
            rows.to_csv(outputs["out"])
        return 0
    result = steps.compute(job)
    [result] = steps.together(flags, [result]) if steps.together else [result]
    _announce(job, damage := _write(steps, job, result))
    return int(bool(damage))


def _announce(job: Job, damage: str | None) -> None:
    if damage:
        say(damage)
    elif job.flags.out != STANDARD_STREAM:
        print(printable(f"{job.source} -> {', '.join(map(str, job.outputs.values()))}"))


def _compute_and_write(steps: Steps, job: Job) -> str | None:
    return _write(steps, job, steps.compute(job))


def _write(steps: Steps, job: Job, result: Any) -> str | None:
    """Returns a line about where the video broke, if it did."""
    if result.damage:
        job.outputs = marked_as_damaged(job.outputs)
    steps.write(job, result)
    return result.damage and f"{result.damage}; what decoded is in {job.outputs['out']}"


def _as_input(source: Path | Chapters, proxy: bool | None) -> Input:
    path, files = Path(source), files_of(source)
    proxies = (place for file in files if proxy for place in proxy_places(file))
    masks = (path.with_name(f"{path.stem}.hands{suffix}") for suffix in ("", ".mp4"))
    return Input(str(source), files, [lens_file_of(path), *masks, *proxies])
