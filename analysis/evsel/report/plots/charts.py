"""The general charts: curves, bars, matrices and scatter plots."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evsel.arrays import Floats
from evsel.report.charts import Bars, Curves, Matrix, Range, Scatter, Series, Values
from evsel.report.look import BLUE, RED, Look, palette
from evsel.report.plots.legend import Entry, Legend
from evsel.report.plots.lettering import CAP_HEIGHT, Pen
from evsel.report.plots.rulers import Rulers, Ticks, linear_ticks, log_ticks
from evsel.report.plots.sheet import BOTTOM, LEFT, RIGHT, TOP, Page, Panel, Sheet, floats
from evsel.report.plots.style import WIDTH, style_named

_GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.8, "linestyle": "--", "zorder": 1.5}
_MARKER: dict[str, Any] = {"marker": "o", "markersize": 4.5, "linestyle": "", "zorder": 3}
_LONGEST_LABEL = 260.0
_SCALE_ROOM = 84.0
_MOST_DECADES = 8


class _LogRulers(Rulers):
    def x_ticks(self) -> Ticks:
        return log_ticks(*self.panel.get_xlim(), 5)


class _RowRulers(Rulers):
    def y_ticks(self) -> Ticks:
        return Ticks([], [], [])


def plot_curves(record: Curves, look: Look) -> Figure:
    """Draw lines, points and histograms on one pair of axes."""
    colours = _colours(series.colour for series in record.series)
    entries = [_entry(series, colour) for series, colour in zip(record.series, colours, strict=True)]
    xs = [*(series.x for series in record.series), record.x_marks]
    pad = 0.04 * any(series.kind == "points" for series in record.series)
    x_range = record.x_range or _extent(xs, pad, log=record.log_x)
    ys = [*(end for s in record.series for end in (s.y, *_ends(s.y, s.errors, s.errors_up))), record.y_marks]
    low, high = record.y_range or _extent(ys, 0.05, log=record.log_y)
    if not (record.y_range or record.log_y) and any(series.kind == "steps" for series in record.series):
        low = min(0.0, _extent(ys, 0)[0] * 1.05)
    with style_named(look.style).applied():
        sheet = Sheet(
            look, record.x_title, x_range, entries=[e for e in entries if e.label], notes=record.notes
        )
        sheet.set_y(record.y_title, low, high, log=record.log_y)
        panel = sheet.main
        if record.log_x:
            panel.axes.set_xscale("log")
            panel.rulers.remove()
            panel.rulers = _LogRulers(panel.axes, panel.rulers.style)
        panel.rulers.has_whole_x = bool(np.all(_finite(xs) % 1 == 0) and np.ptp(x_range) > 1)
        panel.rulers.last_y_label = high if record.y_range else math.inf
        for series, entry in zip(record.series, entries, strict=True):
            _draw_series(panel, series, entry.properties)
        for x in record.x_marks:
            panel.line([x, x], [low, high], "guide", **_GUIDE)
        for y in record.y_marks:
            panel.line(x_range, [y, y], "guide", **_GUIDE)
    return sheet.figure


def plot_bars(record: Bars, look: Look) -> Figure:
    """Draw a ranking. The page grows with the rows and their labels."""
    style, n_series, n_rows = style_named(look.style), len(record.series), max(1, len(record.rows))
    colours, pen = _colours(series.colour for series in record.series), Pen(style, 12)
    margin = min(_LONGEST_LABEL, max(map(pen.width, record.rows), default=0))
    left = max(margin + 14, 30)
    width, step = max(270.0, WIDTH - left - RIGHT), max(12.0 + 6 * n_series, min(36, 120 / n_rows))
    entries = [
        Entry(series.label, "point", _MARKER | {"color": colour})
        if record.as_points
        else Entry(series.label, "area", {"facecolor": colour, "linewidth": 0})
        for series, colour in zip(record.series, colours, strict=True)
        if series.label
    ]
    legend = Legend.arrange(record.notes, entries, style, width)
    spare = legend.height if legend.columns or record.notes else 8
    top = BOTTOM + 8 + n_rows * step + spare
    ends = [end for series in record.series for end in (series.values, *_ends(series.values, series.errors))]
    low, high = _extent([*ends, record.x_marks, [] if record.as_points else [0]], 0.05)
    if not record.as_points and not (_finite(ends) < 0).any():
        low = 0
    with style.applied():
        page = Page(look, left + width + RIGHT, top + TOP, legend.foot)
        page.write_header(left, left + width, top)
        page.add_legend(legend, left, top)
        axes = page.add_axes(left, BOTTOM, width, top - BOTTOM)
        axes.set(xlim=record.x_range or (low, high), ylim=(n_rows + 8 / step, -spare / step))
        axes.set_xlabel(record.x_title)
        _RowRulers(axes, style)
        for row, label in enumerate(record.rows):
            _write_row(page, label, pen.fitting(label, margin), left, top - spare - (row + 0.5) * step)
        for index, (series, colour) in enumerate(zip(record.series, colours, strict=True)):
            y, x = np.arange(len(record.rows)) + 0.12 + 0.76 * (index + 0.5) / n_series, floats(series.values)
            if record.as_points:
                axes.add_artist(Line2D(x, y, color=colour, label=series.label, **_MARKER))
            else:
                thickness = 0.76 * step / n_series
                axes.add_artist(_across(0 * x, x, y, label=series.label, color=colour, linewidth=thickness))
            if series.errors is not None:
                ink = colour if record.as_points else "black"
                axes.add_artist(_across(*_ends(x.tolist(), series.errors), y, label="errors", color=ink))
        for mark in [*record.x_marks, *([0] if low < 0 and not record.as_points else [])]:
            axes.add_artist(Line2D([mark, mark], [0, n_rows + 1], label="guide", **_GUIDE))
    return page.figure


def plot_matrix(record: Matrix, look: Look) -> Figure:
    """Draw a table of coloured cells. A missing value is blank."""
    style, n_rows, n_columns = style_named(look.style), len(record.rows), len(record.columns)
    values = np.array(record.values, dtype=float).reshape(n_rows, n_columns)
    low, high = record.limits or _extent([values.ravel(), [0]], 0)
    low, high = (-max(-low, high), max(-low, high)) if low < 0 else (low, high)
    colours = "RdBu_r" if low < 0 else "Blues"
    width = float(np.clip(36 * n_columns, 270, 900))
    height = float(np.clip(min(width / n_columns, 70) * n_rows, 150, 900))
    across, down = width / n_columns, height / n_rows
    pen, title_pen = Pen(style, min(12, 0.75 * down, 0.75 * across)), Pen(style, 14)
    margin, drop = (min(_LONGEST_LABEL, max(map(pen.width, side))) for side in (record.rows, record.columns))
    is_slanted = drop > across - 4
    reach = drop * math.sqrt(0.5) * is_slanted
    left = max(margin + 14 + 22 * bool(record.row_title), reach - across / 2 + 8)
    bottom = reach + 24 + 22 * bool(record.column_title)
    with style.applied():
        page = Page(look, left + width + _SCALE_ROOM, bottom + height + TOP)
        page.write_header(left, left + width, bottom + height)
        axes = page.add_axes(left, bottom, width, height)
        axes.set(xlim=(0, n_columns), ylim=(n_rows, 0))
        axes.set_axis_off()
        cells = np.ma.masked_invalid(values)
        axes.pcolormesh(cells, cmap=colours, vmin=low, vmax=high, rasterized=values.size > 625)
        for row, label in enumerate(record.rows):
            _write_row(page, label, pen.fitting(label, margin), left, bottom + height - (row + 0.5) * down)
        for column, label in enumerate(record.columns):
            x, fitted = left + (column + 0.5) * across, pen.fitting(label, drop)
            if is_slanted:
                page.write(label, x + 3, bottom - 10, fitted, align=1, angle=45)
            else:
                page.write(label, x, bottom - 15, fitted, align=0.5)
        page.write(record.row_title, 18, bottom + height, title_pen, align=1, angle=90)
        page.write(record.column_title, left + width, 10, title_pen, align=1)
        for row, column in np.argwhere(np.isfinite(values) & (values.size <= 625)):
            value = values[row, column]
            text = format(value, record.number_format).replace("-", "−")
            is_dark = (abs(value) / high if low < 0 else (value - low) / (high - low)) > 0.6
            ink = Pen(style, pen.size, colour=(1, 1, 1) if is_dark else (0, 0, 0)).fitting(text, across - 4)
            y = bottom + height - (row + 0.5) * down - ink.size * CAP_HEIGHT / 2
            page.write(text, left + (column + 0.5) * across, y, ink, align=0.5)
        _draw_scale(page, (left + width, bottom, height), (low, high), colours, record.scale_title)
    return page.figure


def plot_scatter(record: Scatter, look: Look) -> Figure:
    """Draw points, as an image also in vector formats."""
    style, groups = style_named(look.style), record.groups
    colours = _colours(group.colour for group in groups)
    valued = [group.values for group in groups if group.values is not None]
    limits = _extent(valued, 0)
    entries = [
        Entry(group.label, "area", {"facecolor": colour, "linewidth": 0})
        for group, colour in zip(groups, colours, strict=True)
        if group.label and group.values is None
    ]
    inks = [
        np.repeat(to_rgba_array(colour), len(group.x), axis=0)
        if group.values is None
        else colormaps["viridis"](Normalize(*limits)(floats(group.values))).reshape(-1, 4)
        for group, colour in zip(groups, colours, strict=True)
    ]
    x, y = (np.concatenate([[], *(floats(getattr(group, name)) for group in groups)]) for name in "xy")
    order = np.random.default_rng(0).permutation(len(x))
    width, height = WIDTH - LEFT - RIGHT, 290.0
    legend = Legend.arrange(record.notes, entries, style, width)
    spare = (legend.height + 4) * bool(legend.columns or record.notes)
    low, high = record.y_range or _extent([y], 0.04)
    top = BOTTOM + height + spare
    with style.applied():
        page = Page(look, WIDTH + (_SCALE_ROOM - RIGHT) * bool(valued), top + TOP, legend.foot)
        page.write_header(LEFT, LEFT + width, top)
        page.add_legend(legend, LEFT, top)
        axes = Panel(page, BOTTOM, top - BOTTOM, record.x_range or _extent([x], 0.04)).axes
        axes.set(xlabel=record.x_title, ylabel=record.y_title)
        axes.set_ylim(low, high + (high - low) * spare / height)
        size = float(np.clip(12_000 / max(1, len(x)), 2, 20))
        ink = np.concatenate([np.zeros((0, 4)), *inks])[order]
        axes.scatter(x[order], y[order], size, ink, alpha=0.75, linewidths=0, rasterized=True)
        if valued:
            _draw_scale(page, (LEFT + width, BOTTOM, top - BOTTOM), limits, "viridis", record.scale_title)
    return page.figure


def _colours(given: Iterable[str | None]) -> list[str]:
    chosen = list(given)
    free = (colour for colour in palette((BLUE, RED)) if colour not in chosen)
    return [colour or next(free) for colour in chosen]


def _entry(series: Series, colour: str) -> Entry:
    if series.kind == "points":
        return Entry(series.label, "point", _MARKER | {"color": colour})
    dashes = "--" if series.dashed else "-"
    return Entry(series.label, "line", {"color": colour, "linewidth": 1.7, "linestyle": dashes, "zorder": 2})


def _draw_series(panel: Panel, series: Series, properties: dict[str, Any]) -> None:
    x, y, name, colour = floats(series.x), floats(series.y), series.label, properties["color"]
    if series.kind == "steps":
        panel.steps(x, y, None, name, **properties)
        x = (x[1:] + x[:-1]) / 2
    else:
        panel.line(x, y, name, **properties)
    if series.errors is None:
        return
    low, high = _ends(series.y, series.errors, series.errors_up)
    if series.kind != "line":
        panel.bars(x, low, high, f"{name} errors", color=colour)
        return
    for run in np.split(np.arange(len(x)), np.flatnonzero(np.isnan(low + high))):
        panel.band(x[run], low[run], high[run], f"{name} errors", facecolor=colour, alpha=0.25)


def _ends(values: Values, errors: Values | None, up: Values | None = None) -> tuple[Floats, Floats]:
    below = 0 if errors is None else floats(errors)
    return floats(values) - below, floats(values) + (below if up is None else floats(up))


def _finite(lists: Sequence[Values | Floats]) -> Floats:
    values = np.concatenate([[], *(np.array(part, dtype=float) for part in lists)])
    return np.asarray(values[np.isfinite(values)])


def _extent(lists: Sequence[Values | Floats], pad: float, *, log: bool = False) -> Range:
    """A range of some length that holds every value that the axis can show."""
    values = _finite(lists)
    if log:
        powers = np.log10(values[values > 0])
        low, high = _extent([np.maximum(powers, powers.max(initial=-np.inf) - _MOST_DECADES)], pad)
        return 10**low, 10**high
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    is_flat = high - low <= 1e-9 * abs(high)
    room = (0.1 * abs(high) or 1) if is_flat else pad * (high - low)
    return low - room, high + room


def _across(start: Floats, stop: Floats, y: Floats, *, linewidth: float = 1.0, **properties: Any) -> Line2D:
    """Horizontal strokes, all as one line."""
    x = np.column_stack([start, stop, np.full(len(y), np.nan)]).ravel()
    return Line2D(x, np.repeat(y, 3), linewidth=linewidth, solid_capstyle="butt", **properties)


def _write_row(page: Page, label: str, pen: Pen, left: float, middle: float) -> None:
    page.write(label, left - 5, middle - pen.size * CAP_HEIGHT / 2, pen, align=1)


def _draw_scale(page: Page, side: tuple[float, float, float], limits: Range, name: str, title: str) -> None:
    """Put a colour scale beside a panel, given its right edge, its bottom and its height."""
    right, bottom, height = side
    axes = page.add_axes(right + 8, bottom, 12, height)
    axes.set(xlim=(0, 1), ylim=(0, 64))
    axes.set_axis_off()
    axes.pcolormesh(np.arange(64)[:, None], cmap=name, rasterized=True)
    ticks, pen = linear_ticks(*limits, 6), Pen(page.style, 12)
    for value, label in zip(ticks.major, ticks.labels, strict=True):
        y = bottom + height * (value - limits[0]) / (limits[1] - limits[0]) - pen.size * CAP_HEIGHT / 2
        page.write(label, right + 24, y, pen.fitting(label, 38))
    pen = Pen(page.style, 14).fitting(title, height)
    page.write(title, right + _SCALE_ROOM - 7, bottom + height, pen, align=1, angle=90)
