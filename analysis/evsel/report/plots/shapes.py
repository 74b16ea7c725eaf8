"""Signal against background, each of unit area."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from evsel.records.counts import Shapes
from evsel.report.look import BLUE, RED, Look
from evsel.report.plots.histograms import count_range, per_bin
from evsel.report.plots.legend import Entry
from evsel.report.plots.sheet import Sheet, floats
from evsel.report.plots.style import style_named


def plot_shapes(record: Shapes, look: Look) -> Figure:
    """Draw the shapes of signal and background, with their statistical errors."""
    axis, edges = look.axis(record.variable, is_score=record.is_score), floats(record.edges)
    factor, y_title = per_bin(edges, axis, "Fraction of events")
    signal, signal_error = factor * record.signal, factor * record.signal_error
    background, background_error = factor * record.background, factor * record.background_error
    line = Entry("Signal", "line", {"color": RED, "linewidth": 1.8, "zorder": 2})
    area = Entry(
        "Background", "area", {"facecolor": to_rgba(BLUE, 0.35), "edgecolor": BLUE, "linewidth": 1.2}
    )
    heights = np.r_[signal, background]
    log = bool(axis.log and (heights > 0).any())
    with style_named(look.style).applied():
        sheet = Sheet(look, axis.title, (edges[0], edges[-1]), entries=[line, area], notes=["Signal region"])
        extremes = heights + np.r_[signal_error, background_error]
        sheet.set_y(y_title, *count_range(heights, extremes, log=log), log=log)
        sheet.set_bins(edges)
        panel, centres = sheet.main, (edges[1:] + edges[:-1]) / 2
        panel.steps(edges, background, np.zeros(len(background)), "background", **area.properties)
        panel.steps(edges, signal, None, "signal", **line.properties)
        low, high = background - background_error, background + background_error
        panel.bars(centres, low, high, "background errors", color=BLUE)
        panel.bars(centres, signal - signal_error, signal + signal_error, "signal errors", color=RED)
    return sheet.figure
