"""One input's work, in a form that can be done in any process."""

import functools
import uuid
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar

from gazejax.errors import InputError, InputWarning, ModelError, describe, is_expected
from gazejax.files.progress import Advance, as_part

Value = TypeVar("Value")

_caught: ContextVar[list[Warning] | None] = ContextVar("warnings of this task", default=None)


class Task(NamedTuple):
    """The work on one input. It is sent to other processes with cloudpickle."""

    name: str
    """What the input is called in messages."""
    work: Callable[[], Any]
    size_bytes: int = 0
    """How much it reads, by which its share of the time is estimated."""


@dataclass(frozen=True)
class Outcome:
    """What came of a task: its result, or else the line that says why it has none."""

    result: Any = None
    failure: str | None = None
    warned: list[Warning] = field(default_factory=list)
    """Warnings from another process, which are yet to be shown."""
    is_fatal: bool = False
    """Whether the failure is the model's, so that no other input is worth trying."""


class PerProcess(Generic[Value]):
    """Something that is costly to send, such as a model, and that each process makes for itself."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make, self._identity = make, uuid.uuid4()
        self._made: list[Value] = []

    def __call__(self) -> Value:
        """Gives this process's copy, which is made on first use."""
        if not self._made:
            self._made.append(self._make())
        return self._made[0]

    def __getstate__(self) -> tuple[Callable[[], Value], uuid.UUID]:
        return self._make, self._identity

    def __setstate__(self, state: tuple[Callable[[], Value], uuid.UUID]) -> None:
        self._make, self._identity = state
        self._made = _shared_by_tasks(self._identity)


def attempt(task: Task, advance: Advance) -> Outcome:
    """Does a task. Bad input becomes a failure that names it, and a bug stays an exception."""
    try:
        with as_part(advance):
            return Outcome(task.work())
    except Exception as error:
        if isinstance(error, BrokenPipeError) or not is_expected(error):
            raise
        line = describe(error)
        is_named = isinstance(error, InputError) or task.name in line
        failure = line if is_named else f"{task.name}: {line}"
        return Outcome(failure=failure, is_fatal=isinstance(error, ModelError))


def attempt_elsewhere(task: Task, advance: Advance) -> Outcome:
    """Does a task in a worker, and keeps its warnings for the process that the user sees."""
    _catch_warnings()
    warned: list[Warning] = []
    token = _caught.set(warned)
    try:
        outcome = attempt(task, advance)
    finally:
        _caught.reset(token)
    return replace(outcome, warned=warned)


@functools.lru_cache(maxsize=4)
def _shared_by_tasks(identity: uuid.UUID) -> list[Any]:
    return []


@functools.cache
def _catch_warnings() -> None:
    """`warnings.catch_warnings` would not do: a Dask worker runs tasks in several threads."""
    show = warnings.showwarning

    def keep(message: Any, *details: Any, **more: Any) -> None:
        if (caught := _caught.get()) is None:
            show(message, *details, **more)
        else:
            caught.append(message)

    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = keep
