"""Each notebook's cells, in order, in a copy of the repository's configs. They are plain Python."""

import json
import shutil

import pytest
from matplotlib import pyplot

from harness import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_and_is_committed_without_outputs(notebook, tmp_path, monkeypatch):
    for folder in ("configs", "samples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    pyplot.switch_backend("agg")
    cells = [cell for cell in json.loads(notebook.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert cells and not any(cell["outputs"] or cell["execution_count"] for cell in cells)
    names = {}
    for number, cell in enumerate(cells, 1):
        exec(compile("".join(cell["source"]), f"{notebook.name}, code cell {number}", "exec"), names)
    figures = map(pyplot.figure, pyplot.get_fignums())
    assert all(any(axes.has_data() for axes in figure.axes) for figure in figures)
    pyplot.close("all")
