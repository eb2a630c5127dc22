"""Many inputs at once: finding them, and working on them in several processes."""

from gazejax.batch.runner import Workers, run_tasks
from gazejax.batch.search import Search, files_of, find_inputs
from gazejax.batch.tasks import Outcome, PerProcess, Task

__all__ = [
    "Outcome",
    "PerProcess",
    "Search",
    "Task",
    "Workers",
    "files_of",
    "find_inputs",
    "run_tasks",
]
