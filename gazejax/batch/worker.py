"""A local worker process, and its parent's handle on it.

The two exchange pickles over the worker's standard streams. The worker ends as soon as its input
closes, so it never outlives its parent, however that ends.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from gazejax.batch.tasks import Outcome, Task, attempt_elsewhere
from gazejax.files import scratch
from gazejax.files.progress import Advance
from gazejax.video.cores import share_cores


class Worker:
    """A process that does one task at a time."""

    def __init__(self, jobs: int) -> None:
        program = f"from gazejax.batch.worker import serve; serve({jobs})"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops everything.
        )

    def attempt(self, task: Task, advance: Advance) -> Outcome | None:
        """Has the worker do a task. Gives None if the worker died of it."""
        assert self._process.stdin and self._process.stdout
        message = cloudpickle.dumps(task)
        try:
            _send(self._process.stdin, message)
            while isinstance(reply := pickle.load(self._process.stdout), float):
                advance(reply)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None
        if isinstance(reply, str):
            raise RuntimeError(f"{task.name}: a worker failed:\n{reply}")
        return reply

    def stop(self) -> None:
        """Ends the process, whatever it is doing. It first removes its unfinished files."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()


def serve(jobs: int) -> None:
    """Does the tasks that arrive on standard input, as one of so many processes."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a model prints must not get among the replies.
    share_cores(jobs)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(messages,), daemon=True).start()
    while True:
        try:
            task = pickle.loads(messages.get())
            outcome = attempt_elsewhere(task, lambda share: _send(replies, float(share)))
            reply = cloudpickle.dumps(outcome)
        except Exception:
            reply = pickle.dumps(traceback.format_exc())
        with suppress(BrokenPipeError):  # The parent has gone, and `_listen` is about to notice.
            replies.write(reply)
            replies.flush()


def _listen(messages: queue.SimpleQueue) -> None:
    try:
        while True:
            messages.put(pickle.load(sys.stdin.buffer))
    finally:
        scratch.remove_own()
        os._exit(0)


def _send(stream: IO[bytes], message: Any) -> None:
    pickle.dump(message, stream)
    stream.flush()
