"""What can go wrong through no fault of the program."""

import warnings
from collections.abc import Container, Mapping, Sequence


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line that names it and the cause."""


class ModelError(InputError):
    """A model gave an answer that cannot be used. Unlike a bad input, this ends a whole batch."""


class DamagedVideo(InputError):
    """Part of a video did not decode. Raised only after every frame that did."""


class InputWarning(UserWarning):
    """The result stands, but rests on an assumption or on part of the input."""


class DamageWarning(InputWarning):
    """The result covers only the frames that decoded."""


def is_expected(error: Exception) -> bool:
    """Whether an error comes from the input or the machine, and so deserves a line, not a trace."""
    return isinstance(error, InputError | OSError) or _is_out_of_memory(error)


def describe(error: Exception) -> str:
    """Puts an error into one line for a user."""
    if _is_out_of_memory(error):
        return "ran out of memory; close other programs or, in training, lower --batch or --width"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def warn_of_damage(damage: str | None, frames: int) -> None:
    """Warns a caller in Python that a result covers only part of its video, if that is so."""
    if damage:
        warnings.warn(f"{damage}; kept {frames} frames", DamageWarning, stacklevel=3)


def refuse_unused(
    options: Mapping[str, object], used: Container[str], models: Sequence[str]
) -> None:
    """Refuses an option that was given, but that means nothing to any of the models."""
    for option, value in options.items():
        if value is not None and value is not False and option not in used:
            flag = option.replace("_", "-")
            raise InputError(f"--{flag} does not apply to {', '.join(models) or 'this model'}")


def _is_out_of_memory(error: Exception) -> bool:
    # XLA has one class of error, and tells the kinds apart only in its text.
    from_xla = isinstance(error, RuntimeError | ValueError) and not isinstance(error, InputError)
    told = "RESOURCE_EXHAUSTED" in str(error) or "Out of memory" in str(error)
    return isinstance(error, MemoryError) or (from_xla and told)
