"""Doing many tasks: in this process, beside local workers, or on a Dask cluster."""

import importlib.util
import os
import queue
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import entry_points

from gazejax.batch.tasks import Outcome, Task, attempt, attempt_elsewhere
from gazejax.batch.worker import Worker
from gazejax.errors import InputError, ModelError
from gazejax.files.digests import code_digest
from gazejax.files.progress import Advance, progress_bar
from gazejax.video.cores import share_cores, usable_cores

_SECONDS_PER_TASK, _BYTES_PER_SECOND = 0.05, 3e6
"""A rough cost of opening an input, and of decoding it. They only size the pool and the bar."""
_SECONDS_WORTH_A_WORKER = 4.0
"""A worker takes about a second to start, so it is not started for less work than this."""
_BYTES_PER_WORKER = 2e9
"""The memory that is allowed for each process, which covers the largest model."""

_Finished = Iterator[tuple[int, Outcome]]


@dataclass(frozen=True)
class Workers:
    """Where tasks are done. The results are the same anywhere."""

    jobs: int | None = 1
    """How many local processes, this one among them. None means as many as pay."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers must see the files at the same paths."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs must be 1 or more, not {self.jobs}")


def run_tasks(
    tasks: Sequence[Task], workers: Workers = Workers(), progress: bool = False
) -> Iterator[Outcome]:
    """Yields the outcome of each task, in the tasks' order, under one progress bar.

    A task that meets bad input, or whose worker dies, has a `failure` and the others go on.

    >>> [outcome.result for outcome in run_tasks([Task("a", lambda: 1), Task("b", lambda: 2)])]
    [1, 2]
    """
    if not tasks:
        return
    costs_s = [_SECONDS_PER_TASK + task.size_bytes / _BYTES_PER_SECOND for task in tasks]
    label = tasks[0].name if len(tasks) == 1 else f"{len(tasks)} inputs"
    with progress_bar(label, 1000 * sum(costs_s), "", progress) as advance:
        left = [1.0] * len(tasks)

        def advance_by(index: int) -> Advance:
            def report(share: float) -> None:
                share = min(share, left[index])
                left[index] -= share
                advance(1000 * costs_s[index] * share)

            return report

        if workers.scheduler:
            finished = _on_cluster(tasks, workers.scheduler)
        else:
            jobs = workers.jobs or _jobs_that_pay(sum(costs_s))
            finished = _on_this_machine(tasks, min(jobs, len(tasks)), advance_by)
        waiting, due = {}, 0
        for index, waiting[index] in finished:
            if waiting[index].is_fatal:
                raise ModelError(waiting[index].failure)
            advance_by(index)(1.0)
            while due in waiting:
                outcome, due = waiting.pop(due), due + 1
                for warning in outcome.warned:
                    warnings.warn(warning, stacklevel=2)
                yield outcome


def _jobs_that_pay(work_s: float) -> int:
    jobs = min(usable_cores(), 1 + int(work_s / _SECONDS_WORTH_A_WORKER))
    if jobs == 1 or entry_points(group="jax_plugins") or importlib.util.find_spec("libtpu"):
        return 1  # The first process to use an accelerator takes most of its memory.
    with suppress(AttributeError, ValueError):  # Windows does not say.
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        jobs = min(jobs, max(int(memory / _BYTES_PER_WORKER), 1))
    return jobs


def _on_this_machine(
    tasks: Sequence[Task], jobs: int, advance_by: Callable[[int], Advance]
) -> _Finished:
    """This process works too, since it has already paid for starting."""
    to_do = deque(enumerate(tasks))
    done: queue.SimpleQueue[tuple[int, Outcome] | Exception] = queue.SimpleQueue()

    def next_tasks() -> Iterator[tuple[int, Task]]:
        with suppress(IndexError):
            while True:
                yield to_do.popleft()

    def keep_busy() -> None:
        worker = None
        try:
            for index, task in next_tasks():
                if not worker:
                    started.append(worker := Worker(jobs))
                if not (outcome := worker.attempt(task, advance_by(index))):
                    outcome, worker = Outcome(failure=_died(task)), None
                done.put((index, outcome))
        except Exception as error:
            done.put(error)

    def from_workers() -> tuple[int, Outcome]:
        if isinstance(item := done.get(), Exception):
            raise item
        return item

    started: list[Worker] = []
    share_cores(jobs)
    try:
        for _ in range(jobs - 1):
            threading.Thread(target=keep_busy, daemon=True).start()
        unfinished = len(tasks)
        for index, task in next_tasks():
            finished = [(index, attempt(task, advance_by(index)))]
            finished += [from_workers() for _ in range(done.qsize())]
            unfinished -= len(finished)
            yield from finished
        yield from (from_workers() for _ in range(unfinished))
    finally:
        share_cores(1)
        to_do.clear()
        for worker in started:
            worker.stop()


def _on_cluster(tasks: Sequence[Task], scheduler: str) -> _Finished:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError("a scheduler needs Dask: install gazejax[cluster]") from error
    with Client(scheduler, set_as_default=False) as client:
        futures = {
            client.submit(_Sealed(task, code_digest()), pure=False): index
            for index, task in enumerate(tasks)
        }
        for future in as_completed(futures, loop=client.loop):
            index = futures.pop(future)
            try:
                yield index, future.result()
            except KilledWorker:  # Dask has already tried it on several.
                yield index, Outcome(failure=_died(tasks[index]))


@dataclass(frozen=True)
class _Sealed:
    """A task as one opaque object, because Dask would take a tuple apart."""

    task: Task
    code: str

    def __call__(self) -> Outcome:
        if code_digest() != self.code:
            raise InputError("a worker runs other gazejax code than this process; install the same")
        return attempt_elsewhere(self.task, lambda share: None)


def _died(task: Task) -> str:
    return f"{task.name}: the process that worked on it died, perhaps for lack of memory"
