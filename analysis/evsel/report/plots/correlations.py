"""The matrix of the features' correlations."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.figure import Figure

from evsel.records.counts import Correlations
from evsel.report.look import Look
from evsel.report.plots.lettering import CAP_HEIGHT, Pen
from evsel.report.plots.sheet import TOP, Page
from evsel.report.plots.style import style_named

_COLOURS = "RdBu_r"
_MOST_NUMBERED = 25
_LONGEST_LABEL = 190.0
_BAR_WIDTH = 12.0


def plot_correlations(record: Correlations, look: Look) -> Figure:
    """Draw the lower triangle of the matrix. A constant feature has dashes."""
    style, size = style_named(look.style), len(record.features)
    side = float(np.clip(22 * size, 290, 900))
    pen = Pen(style, min(12, 0.75 * side / size))
    labels = [look.axis(name).label for name in record.features]
    margin = min(_LONGEST_LABEL, max(map(pen.width, labels)))
    left, bottom = margin + 14, margin * math.sqrt(0.5) + 22
    matrix = np.array(record.matrix, dtype=float)
    with style.applied():
        page = Page(look, left + side + 78, bottom + side + TOP)
        page.write_header(left, left + side, bottom + side)
        axes = page.add_axes(left, bottom, side, side)
        axes.set(xlim=(0, size), ylim=(size, 0))
        axes.set_axis_off()
        # Thousands of cells are drawn much faster as an image.
        cells = np.ma.masked_array(matrix, np.triu(np.ones((size, size)), 1) + np.isnan(matrix))
        axes.pcolormesh(cells, cmap=_COLOURS, vmin=-1, vmax=1, rasterized=size > _MOST_NUMBERED)
        step = side / size
        for index, label in enumerate(labels):
            fitted, along = pen.fitting(label, margin), (index + 0.5) * step
            page.write(label, left - 5, bottom + side - along - fitted.size * CAP_HEIGHT / 2, fitted, align=1)
            page.write(label, left + along + 3, bottom - 10, fitted, align=1, angle=45)
        if size <= _MOST_NUMBERED:
            _write_numbers(page, record, (left, bottom + side), step)
        page.write(record.role.capitalize(), left + side - 8, bottom + side - 20, Pen(style, 14), align=1)
        _draw_scale(page, left + side + 10, bottom, side)
    return page.figure


def _write_numbers(page: Page, record: Correlations, corner: tuple[float, float], step: float) -> None:
    size = min(12, step * 0.36)
    dark, light = Pen(page.style, size), Pen(page.style, size, colour=(1, 1, 1))
    for row, values in enumerate(record.matrix):
        for column, value in enumerate(values[: row + 1]):
            text = "–" if value is None else f"{value:z.2f}".replace("-", "−")
            x, y = corner[0] + (column + 0.5) * step, corner[1] - (row + 0.5) * step - size * CAP_HEIGHT / 2
            page.write(text, x, y, light if abs(value or 0) > 0.6 else dark, align=0.5)


def _draw_scale(page: Page, left: float, bottom: float, height: float) -> None:
    axes = page.add_axes(left, bottom, _BAR_WIDTH, height)
    axes.set(xlim=(0, 1), ylim=(0, 41))
    axes.set_axis_off()
    axes.pcolormesh(np.linspace(-1, 1, 41)[:, None], cmap=_COLOURS)
    pen = Pen(page.style, 12)
    for index, text in enumerate(("−1", "−0.5", "0", "0.5", "1")):
        y = bottom + height * (10 * index + 0.5) / 41 - pen.size * CAP_HEIGHT / 2
        page.write(text, left + _BAR_WIDTH + 4, y, pen)
    page.write("Linear correlation", left + 58, bottom + height, Pen(page.style, 14), align=1, angle=90)
