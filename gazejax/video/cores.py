"""How many threads a decoder gets, when several processes share the machine."""

import os

_sharers = 1


def usable_cores() -> int:
    """Counts the cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_cores(processes: int) -> None:
    """Tells this process's decoders that so many processes are decoding at once."""
    global _sharers
    _sharers = processes


def decoder_threads() -> int:
    """Gives a decoder its share of the cores.

    Where that is several, spare threads keep them busy while the caller reduces a frame.
    """
    share = usable_cores() // _sharers
    return 1 if share <= 1 < _sharers else min(share + 2, 16)
