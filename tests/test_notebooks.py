"""Each notebook's cells, in order, in a copy of the repository's configs, and the numbers that they give."""

import json
import shutil

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.stats import norm
from sklearn.datasets import load_wine

from harness import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def a_first_selection(results, selected, **_):
    _, loose = results.tables["cutflow"].query("sample == 'background'")["yield"]
    # Two cuts at -1 on unit Gaussians; three binomial errors of 50,000 events.
    assert loose == pytest.approx(99_000 * norm.cdf(1) ** 2, abs=600)
    # The least sqrt(S + B)/S without a preselection, which removes little above the cut.
    assert selected["figure_of_merit"] == pytest.approx(0.0657, abs=3 * selected["figure_of_merit_error"])
    assert (selected["efficiency"], selected["purity"]) == pytest.approx((0.420, 0.552), abs=0.08)


def calibration_and_extrapolation(results, **_):
    at_3 = {
        name: each.score({"current": [3.0]}, np.zeros(1, int))[0]
        for name, each in results.calibrations.items()
    }
    flat = dict.fromkeys(["tree", "forest", "boosting", "knn"], 0.8 * 2**2)
    # A model that stays flat averages its last few events, which lie a little below I = 2.
    assert at_3 == pytest.approx(flat | {"law": 0.8 * 3**2}, abs=0.15)
    assert results.tables["calibrations"].rmse.to_numpy() == pytest.approx(0.05, abs=0.015)


def choosing_a_cut(found, **_):
    efficiencies = {name: result.selected.efficiency.value for name, result in found.items()}
    del efficiencies["S/sqrt(B)"]
    # The notebook's closed forms. The optima are flat, so a finite simulation misses them by this much.
    assert efficiencies == pytest.approx(
        {"measurement": 0.420, "search": 0.234, "purity 0.9": 0.131}, abs=0.06
    )
    assert found["S/sqrt(B)"].classifiers["logistic"].cut.floor is not None


def comparing_classifiers(honest, leaky, **_):
    # The AUC of 50 against 50 events has a variance of 1/300, and cross-validation may double it.
    assert honest.auc == pytest.approx(0.5, abs=2.5 * np.sqrt(2 / 300))
    # The means of the best 20 of 10,000 differ by 3.4 standard errors of 0.2 each.
    assert leaky.auc == pytest.approx(norm.cdf(3.4 * 0.2 * np.sqrt(20 / 2)), abs=0.03)


def exploring_unlabelled_data(wine, **_):
    variances = np.linalg.eigvalsh(np.corrcoef(load_wine().data.T))[::-1]
    assert wine["standardised"].projection.variance == pytest.approx(variances / 13, abs=1e-5)


def restyling_a_thesis_plot(merged, resolution, **_):
    # 500 events of weight 1, with a noise of 0.1; three errors of a standard deviation of 500.
    assert (len(merged.values()), merged.values().sum(), merged.variances().sum()) == (11, 500, 500)
    assert np.mean(resolution.values) == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_gives_its_numbers_and_is_committed_without_outputs(notebook, tmp_path, monkeypatch):
    """The function of the notebook's name takes its variables. The cells are plain Python."""
    for folder in ("configs", "samples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    pyplot.switch_backend("agg")
    cells = [cell for cell in json.loads(notebook.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)
    names = {}
    for number, cell in enumerate(cells, 1):
        exec(compile("".join(cell["source"]), f"{notebook.name}, code cell {number}", "exec"), names)
    figures = map(pyplot.figure, pyplot.get_fignums())
    assert all(any(axes.has_data() for axes in figure.axes) for figure in figures)
    pyplot.close("all")
    globals()[notebook.stem](**names)
