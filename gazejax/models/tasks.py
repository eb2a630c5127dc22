"""The four things that a model can do."""

from typing import Literal

Task = Literal["gaze", "events", "future", "actions"]

TASKS: dict[Task, str] = {
    "gaze": "predict gaze",
    "events": "cut events",
    "future": "anticipate",
    "actions": "name actions",
}
"""Each task, in the words that messages use for it."""
