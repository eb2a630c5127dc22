"""Many inputs at once: finding them, and naming their results."""

from gazejax.batch.search import Search, files_of, find_inputs

__all__ = ["Search", "files_of", "find_inputs"]
