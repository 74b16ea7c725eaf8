"""Records and settings that look like those of a real analysis, with closed-form content."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from evsel.config.analysis import Analysis
from evsel.records.counts import Correlations, CutflowRow, Distribution, Fraction, Shapes, Yield, Yields
from evsel.records.result import Result, Survey
from evsel.records.selection import Category, ClassifierResult, Cut, Roc, WorkingPoint
from evsel.records.systematics import Shift
from evsel.records.training import Training
from evsel.records.validation import Comparison, RegionResult

SIMULATED = {"files": ["a.root"], "normalised": True}
SAMPLES = {
    "ggH": {"role": "signal", "label": r"$gg \to H \to \tau\tau$", **SIMULATED},
    "Z": {"role": "background", "label": r"$Z \to \tau\tau$", **SIMULATED},
    "W": {"role": "background", "label": "W + jets", **SIMULATED},
    "top": {"role": "background", **SIMULATED},
    "data": {"role": "data", "files": ["d.root"]},
}
YIELDS = {"ggH": 100.0, "Z": 20000.0, "W": 9000.0, "top": 1000.0}
FEATURES = ["m_vis", "jets[0].pt"]


def settings(**changes):
    base = {
        "name": "htautau",
        "samples": SAMPLES,
        "luminosity_inv_fb": 11.467,
        "regions": {"signal": "mt < 30", "high mt": "mt > 70"},
        "features": FEATURES,
        "classifiers": {"bdt": {"model": "boosting"}},
        "variables": {"m_vis": {"label": r"$m_\mathrm{vis}$", "unit": "GeV"}},
        "plots": {"style": "CMS", "label": "Open Data", "energy_tev": 8},
    }
    return Analysis.model_validate(base | changes)


def distribution(processes, data=None, *, edges=None, **changes):
    """The prediction has an error of 10 %, and data one of sqrt(n)."""
    n_bins = len(data or next(iter(processes.values())))
    total = np.sum(list(processes.values()), axis=0) if processes else None
    record = Distribution(
        variable="m_vis",
        is_score=False,
        region="high mt",
        stage="before",
        edges=edges or [4.0 * i for i in range(n_bins + 1)],
        processes=processes,
        prediction=total.tolist() if processes else None,
        prediction_error=(0.1 * abs(total)).tolist() if processes else None,
        data=data,
        data_low=data and [n and n - math.sqrt(n) for n in data],
        data_high=data and [None if n is None else n + math.sqrt(n or 3.4) for n in data],
        blinding="none",
        absent_share=0,
    )
    return replace(record, **changes)


def bump(total, peak, width, n_bins=30):
    heights = np.exp(-0.5 * (np.log((np.arange(n_bins) + 0.5) / n_bins / peak) / width) ** 2)
    return (total * heights / heights.sum()).tolist()


def spectrum(*, seen=True, seed=0, **changes):
    processes = {name: bump(n, 0.55 - 0.08 * i, 0.2 + 0.1 * i) for i, (name, n) in enumerate(YIELDS.items())}
    data = np.random.default_rng(seed).poisson(np.sum(list(processes.values()), axis=0)).astype(float)
    return distribution(processes, data.tolist() if seen else None, **changes)


def shapes(variable, *, is_score=False):
    signal, background = bump(1, 0.6, 0.2), bump(1, 0.35, 0.5)
    errors = [[0.01 * math.sqrt(x) for x in heights] for heights in (signal, background)]
    edges = np.linspace(0, 1 if is_score else 120, 31).tolist()
    return Shapes(variable, is_score, edges, signal, errors[0], background, errors[1])


def count(value):
    """Events of weight 1/4."""
    return Yield(round(4 * value), value, math.sqrt(value) / 2)


def fraction(value, error=0.01):
    return Fraction(value, value * (1 - error), value + error * min(value, 1 - value))


def point(threshold):
    efficiency, rate = 1 - threshold**2, (1 - threshold) ** 3
    s, b = 100 * efficiency, 30000 * rate
    merit = s / math.sqrt(b)
    fractions = (fraction(x) for x in (efficiency, rate, efficiency / 50, s / (s + b)))
    return WorkingPoint(threshold, count(s), count(b), *fractions, merit, merit / 20, merit * 0.97, b > 20)


def classifier(power=4.0):
    x = np.linspace(0, 1, 101)
    curves = ((x**p).tolist() for p in (power, power * 1.06, power * 0.94))
    auc = power / (power + 1)
    return ClassifierResult(
        Training("boosting", FEATURES, 400, 120000, ["Rows were sampled at 30 %."]),
        Roc(auc, 0.0042, [auc] * 3, x.tolist(), *curves),
        Cut([Category("all", [[0.88], [0.9], [0.91]])], 0.905, "min_background_events", True),
        replace(point(0.9), threshold=None),
        point(0.905),
        [point(t) for t in np.linspace(0, 0.99, 100).tolist()],
        [point(t) for t in (0.0, 0.5, 0.9, 0.99)],
    )


def yields(scale, *, seen):
    processes = {name: count(scale * value) for name, value in YIELDS.items()}
    data = Yield(round(30000 * scale), round(30000 * scale), math.sqrt(30000 * scale)) if seen else None
    totals = (count(scale * value) for value in (100, 30000, 30100))
    return Yields(processes | {"data": data}, processes | {"data": data}, *totals, 750 * scale, data)


def result():
    """A blinded analysis with one classifier and one control region."""
    cutflow = {
        name: [
            CutflowRow("all", count(10 * value), 0, fraction(1)),
            CutflowRow("one muon", count(value), 7, fraction(0.1)),
        ]
        for name, value in YIELDS.items()
    }
    cutflow["data"] = [CutflowRow(cut, None, None, None) for cut in ("all", "one muon")]
    tests = [
        Comparison("yield", "before", None, False, 0.0004, "data/prediction = 0.916 ± 0.024"),
        Comparison("shape", "before", "m_vis", False, 0.4, "largest gap 1.2 %"),
    ]
    hidden = {"seen": False, "region": "signal", "blinding": "all"}
    survey = Survey(
        cutflow,
        12,
        {"ggH": 0, "top": 0.21},
        [spectrum(**hidden), spectrum(), spectrum(variable="jets[0].pt", absent_share=0.31)],
        [shapes("m_vis")],
        [Correlations("signal", FEATURES, [[1, -0.25], [-0.25, 1]])],
        {"high mt": tests[1:]},
        [],
    )
    regions = {
        "signal": RegionResult(yields(1, seen=False), yields(0.01, seen=False), 0.0033, None, None, []),
        "high mt": RegionResult(
            yields(1, seen=True), yields(0.01, seen=True), 0.0033, "disagrees", 0.0008, tests
        ),
    }
    score = spectrum(variable="bdt", is_score=True, edges=np.linspace(0, 1, 31).tolist())
    bdt = classifier()
    return Result(
        survey,
        True,
        "bdt",
        bdt.selected,
        {"bdt": bdt},
        regions,
        [score, spectrum(stage="after")],
        [shapes("bdt", is_score=True)],
        {"jet_energy": Shift({"ggH": 1.1, "Z": 212.0}, {"ggH": 0.9, "Z": 190.0})},
        None,
        ["top has under three events left after the cut."],
    )
