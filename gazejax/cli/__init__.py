"""The `gazejax` command: flags and messages. The work is the library's."""

from collections.abc import Sequence

from gazejax.cli.process import run_as_process


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status. Without `argv` it is the whole process."""

    def command() -> int:
        from gazejax.cli.commands import run  # Only now, so that Ctrl-C is clean from the start.

        return run(argv)

    return run_as_process(command) if argv is None else command()
