"""What must be set before any test imports JAX or gazejax."""

import os
from pathlib import Path

import jaxtyping
from beartype import BeartypeConf, beartype

# Workers, the commands that tests start and the next run all share what any of them compiled.
compiled = Path(__file__).parents[1] / ".pytest_cache" / "compiled"
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(compiled))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")

# Shapes in annotations are enforced under test only.
checked = beartype(conf=BeartypeConf(is_pep484_tower=True))
jaxtyping.install_import_hook(["gazejax.surprise", "gazejax.vision"], "tests.checked")
