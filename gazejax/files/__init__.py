"""Files as such: writing them without losing anything, and knowing later what was written."""

from gazejax.files.outputs import Output, check_outputs, write_text, writing
from gazejax.files.paths import PathLike, natural_order, printable
from gazejax.files.provenance import Origin
from gazejax.files.scratch import atomic
from gazejax.files.stored import as_json, read_json, read_versioned

__all__ = [
    "Origin",
    "Output",
    "PathLike",
    "as_json",
    "atomic",
    "check_outputs",
    "natural_order",
    "printable",
    "read_json",
    "read_versioned",
    "write_text",
    "writing",
]
