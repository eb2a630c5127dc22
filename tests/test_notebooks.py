"""The notebooks run in this process, so that they share its compiled programs."""

import ast
import importlib.util
import os
import re
import shutil
from pathlib import Path
from unittest.mock import Mock

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from IPython.display import Image
from matplotlib.figure import Figure

from tests.helpers import SMALL_DFG

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def run(source, names):
    """Runs a cell as IPython would, and gives the value of its last line if that has one."""
    *statements, last = ast.parse(TransformerManager().transform_cell(source)).body
    shown = isinstance(last, ast.Expr)
    exec(compile(ast.Module(statements + [last] * (not shown), []), "cell", "exec"), names)
    return eval(compile(ast.Expression(last.value), "cell", "eval"), names) if shown else None


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_runs(path, tmp_path, monkeypatch):
    cells = code_cells(path)
    assert not any(cell.outputs for cell in cells)
    assert cells[0].source == code_cells(NOTEBOOKS[0])[0].source
    monkeypatch.chdir(tmp_path)
    names, shown = {"get_ipython": Mock(), "SMALL_DFG": SMALL_DFG}, []
    for cell in cells:
        source = re.sub(r"^(SCENES|STEPS) = \d+", r"\1 = 2", cell.source, flags=re.MULTILINE)
        shown.append(run(source.replace("steps=STEPS", "steps=STEPS, **SMALL_DFG"), names))
    assert any(isinstance(value, Image | Figure) for value in shown)


@pytest.mark.parametrize(
    ("source", "program", "variables", "wanted"),
    [
        ("..", None, {}, ".."),
        ("gazejax.whl", "nvidia-smi", {}, "gazejax.whl[cuda]"),
        (
            "git+https://x.test/g",
            None,
            {"TPU_WORKER_ID": "0"},
            "gazejax[tpu] @ git+https://x.test/g",
        ),
    ],
)
def test_the_first_cell_installs_the_extra_for_the_accelerator(
    monkeypatch, source, program, variables, wanted
):
    cell = code_cells(NOTEBOOKS[0])[0].source.replace('SOURCE = ".."', f"SOURCE = {source!r}")
    shell = Mock()
    names = {"get_ipython": lambda: shell}
    with monkeypatch.context() as patch:
        patch.setattr(importlib.util, "find_spec", lambda name: None)
        patch.setattr(shutil, "which", lambda name: name == program)
        patch.setattr(os, "environ", variables)
        run(cell, names)
    magic, line = shell.run_line_magic.call_args_list[0].args
    assert (magic, line.format(**names)) == ("pip", f'install --quiet "{wanted}"')
