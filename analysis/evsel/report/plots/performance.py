"""How well classifiers separate, and what each threshold gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from evsel.arrays import Floats
from evsel.config.criteria import CRITERIA
from evsel.records.counts import Fraction
from evsel.records.selection import ClassifierResult, Roc
from evsel.report.labels import literal, shortened
from evsel.report.look import BLUE, ORANGE, RED, Look, palette
from evsel.report.plots.legend import Entry
from evsel.report.plots.sheet import Panel, Sheet, floats
from evsel.report.plots.style import style_named
from evsel.report.rounding import with_error

_DASHES = ("-", "--", "-.", ":")
_FOLD_CUT: dict[str, Any] = {"color": "0.25", "linewidth": 0.8, "linestyle": "--"}
_POOLED: dict[str, Any] = {"color": RED, "marker": "D", "markersize": 6, "linestyle": "", "zorder": 3}
_EXCLUDED: dict[str, Any] = {"facecolor": "0.88", "linewidth": 0, "zorder": 0.5}


def plot_roc(rocs: Mapping[str, Roc], look: Look) -> Figure:
    """Draw the ROC curve of each classifier, inside a band from its best to its worst fold."""
    lines = {
        name: Entry(
            f"{literal(shortened(name))}, AUC = {with_error(roc.auc, roc.auc_error).label}",
            "line",
            {"color": colour, "linewidth": 1.6, "linestyle": _DASHES[index % 4]},
        )
        for index, ((name, roc), colour) in enumerate(zip(rocs.items(), palette((BLUE, RED)), strict=False))
    }
    entries = [*lines.values(), Entry("Range of the folds", "area", {"facecolor": "0.8", "linewidth": 0})]
    values = floats([value for roc in rocs.values() for value in roc.background_efficiency])
    foot = float(np.clip(values[values > 0].min(initial=1), 1e-5, 1e-2))
    with style_named(look.style).applied():
        sheet = Sheet(look, "Signal efficiency", (0, 1), entries=entries)
        sheet.set_y("Background efficiency", foot, values.max(initial=1), log=True)
        sheet.main.rulers.last_y_label = 1
        for name, roc in rocs.items():
            x, properties = floats(roc.signal_efficiency), lines[name].properties
            low, high = floats(roc.fold_low), floats(roc.fold_high)
            sheet.main.band(x, low, high, f"{name}, folds", facecolor=properties["color"], alpha=0.25)
            sheet.main.line(x, roc.background_efficiency, name, **properties)
    return sheet.figure


def plot_figure_of_merit(name: str, record: ClassifierResult, look: Look) -> Figure:
    """Draw the figure of merit against the threshold, with each fold's cut and what the floors exclude."""
    merit, x = CRITERIA[look.criterion].merit, _thresholds(record)
    y = floats([point.figure_of_merit for point in record.curve])
    error = floats([point.figure_of_merit_error for point in record.curve])
    allowed = np.array([point.meets_floors for point in record.curve], dtype=bool)
    curve = Entry("All folds at one threshold", "line", {"color": BLUE, "linewidth": 1.8})
    entries = [curve, _cut_entry(record)]
    pooled = record.pooled.figure_of_merit if look.criterion != "threshold" else None
    if pooled is not None:
        label = "Pooled choice (optimistic)" if CRITERIA[look.criterion].is_optimised else "At the cut"
        entries.append(Entry(label, "point", _POOLED))
    if not allowed.all():
        entries.append(Entry("Too little background", "area", _EXCLUDED))
    # Beyond the floors a few events can throw the curve anywhere, so they do not set the scale.
    trusted = np.r_[np.fmax(y, y + error)[allowed if allowed.any() else ~allowed], pooled or np.nan]
    top = 1.1 * float(np.nanmax(trusted, initial=0)) or 1
    if merit.is_minimised and (trusted > 0).any():
        top = min(top, max(4 * trusted[trusted > 0].min(), 1.2 * (pooled or 0)))
    with style_named(look.style).applied():
        sheet = _threshold_sheet(name, record, look, entries)
        sheet.set_y(merit.label, 0, top)
        panel = sheet.main
        if not allowed.all():
            edges, excluded = np.r_[x, panel.axes.get_xlim()[1]], np.where(allowed, np.nan, 1)
            panel.steps(edges, top * excluded, 0 * excluded, "excluded", **_EXCLUDED)
        low, high = np.minimum(y - error, top), np.minimum(y + error, top)
        panel.band(x, low, high, "error", facecolor=BLUE, alpha=0.25)
        panel.line(x, np.where(y <= top, y, np.nan), "figure of merit", **curve.properties)
        _draw_cuts(panel, record, top)
        if pooled is not None:
            panel.line([record.cut.pooled_threshold], [pooled], "pooled", **_POOLED)
    return sheet.figure


def plot_efficiency(name: str, record: ClassifierResult, look: Look) -> Figure:
    """Draw the efficiencies and the purity against the threshold, with their 68 % intervals."""
    kinds: list[tuple[str, str, str, list[Fraction | None]]] = [
        ("Signal efficiency", RED, "-", [point.efficiency for point in record.curve]),
        ("Background efficiency", BLUE, "--", [point.background_efficiency for point in record.curve]),
        ("Purity", ORANGE, "-.", [p.purity for p in record.curve]),
    ]
    curves = [
        (Entry(label, "line", {"color": colour, "linewidth": 1.8, "linestyle": dashes}), fractions)
        for label, colour, dashes, fractions in kinds
        if any(fractions)
    ]
    with style_named(look.style).applied():
        sheet = _threshold_sheet(name, record, look, [*(entry for entry, _ in curves), _cut_entry(record)])
        sheet.set_y("Efficiency or purity" if any(kinds[2][3]) else "Efficiency", 0, 1)
        sheet.main.rulers.last_y_label = 1
        x = _thresholds(record)
        for entry, fractions in curves:
            value, low, high = np.array(
                [(f.value, f.low, f.high) if f else [np.nan] * 3 for f in fractions]
            ).T
            colour = entry.properties["color"]
            sheet.main.band(x, low, high, f"{entry.label}, interval", facecolor=colour, alpha=0.25)
            sheet.main.line(x, value, entry.label, **entry.properties)
        _draw_cuts(sheet.main, record, 1)
    return sheet.figure


def _thresholds(record: ClassifierResult) -> Floats:
    return floats([point.threshold for point in record.curve])


def _cuts(record: ClassifierResult) -> Floats:
    return np.unique([edges[0] for category in record.cut.categories for edges in category.edges])


def _cut_entry(record: ClassifierResult) -> Entry:
    return Entry("Cut of each fold" if len(_cuts(record)) > 1 else "Cut", "line", _FOLD_CUT)


def _draw_cuts(panel: Panel, record: ClassifierResult, top: float) -> None:
    cuts = _cuts(record)
    panel.bars(cuts, np.zeros(len(cuts)), np.full(len(cuts), top), "cuts", **_FOLD_CUT)


def _threshold_sheet(name: str, record: ClassifierResult, look: Look, entries: Sequence[Entry]) -> Sheet:
    ends = np.r_[0, 1, _thresholds(record)]
    title = f"Threshold on {look.axis(name, is_score=True).label}"
    return Sheet(look, title, (np.nanmin(ends), np.nanmax(ends)), entries=entries, notes=["Signal region"])
