"""Data against the stacked prediction."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from evsel.arrays import Floats
from evsel.config.analysis import SIGNAL_REGION
from evsel.records.counts import Distribution
from evsel.report.labels import literal
from evsel.report.look import Look, Process, palette
from evsel.report.plots.histograms import count_range, is_logarithmic, per_bin
from evsel.report.plots.legend import Entry
from evsel.report.plots.sheet import Panel, Sheet, floats
from evsel.report.plots.style import style_named

_POINT: dict[str, Any] = {"color": "black", "marker": "o", "markersize": 4.5, "linestyle": "", "zorder": 3}
_BAND: dict[str, Any] = {"facecolor": "none", "edgecolor": "0.3", "hatch": "/////", "linewidth": 0}
_TOTAL: dict[str, Any] = {"color": "black", "linewidth": 0.8}
_BLINDED: dict[str, Any] = {"facecolor": "0.9", "linewidth": 0, "zorder": 0.5}
_HALO: dict[str, Any] = {"color": "white", "linewidth": 3.2, "zorder": 1.9}
"""Under a signal's line, which would otherwise be lost on a background of a similar colour."""
_DASHES = ("-", "--", "-.", ":")
_VISIBLE_SHARE = 0.15
"""A signal that peaks below this share of the prediction is also drawn as a line."""


@dataclass(frozen=True)
class _Series:
    name: str
    heights: Floats
    entry: Entry


@dataclass(frozen=True)
class _Content:
    """A distribution in the units of the count axis. What is absent or blinded is NaN."""

    edges: Floats
    layers: list[_Series]
    overlays: list[_Series]
    total: Floats
    error: Floats
    data: Floats
    data_low: Floats
    data_high: Floats
    blinded: Floats
    """1 in blinded bins."""
    has_background: bool

    @property
    def centres(self) -> Floats:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @property
    def has_data(self) -> bool:
        return bool(np.isfinite(self.data).any())

    @property
    def has_ratio(self) -> bool:
        """In sidebands the data are the background, and a trace of signal is no prediction of them."""
        is_trace = not self.has_background and np.nansum(self.total) < 0.1 * np.nansum(self.data)
        return self.has_data and bool(self.layers) and not is_trace

    def shows_negative_bins(self, *, log: bool) -> bool:
        """Whether the line of the total lies visibly below the top of the stack."""
        above, below = (pile[-1] for pile in _piles(self))
        least = np.maximum(0.2 * above, 1e-4 * above.max()) if log else 0.02 * above.max()
        return bool((-below > least).any())


def plot_distribution(record: Distribution, look: Look, notes: Sequence[str] = ()) -> Figure:
    """Draw data on the stacked prediction, with their ratio if there are both.

    The smallest background is lowest, and signals are on top. Negative bins are stacked downwards
    from zero; the black line and the band are always those of the net prediction.
    """
    axis = look.axis(record.variable, is_score=record.is_score)
    factor, y_title = per_bin(floats(record.edges), axis, "Events")
    content = _content(record, look, factor)
    log = is_logarithmic(axis, np.fmax(content.total, content.data))
    with style_named(look.style).applied():
        sheet = Sheet(
            look,
            axis.title,
            (record.edges[0], record.edges[-1]),
            entries=_entries(content, look),
            notes=[*_notes(record, content, log=log), *map(literal, notes)],
            has_ratio=content.has_ratio,
        )
        low, high = _y_range(content, log=log)
        if log:  # Tails far below one event would take most of the axis.
            low = max(low, min(0.05 * factor.min(), high / 1e4))
        sheet.set_y(y_title, low, high, log=log)
        sheet.set_bins(content.edges)
        _draw_counts(sheet.main, content)
        if sheet.ratio:
            _draw_ratio(sheet.ratio, content)
    return sheet.figure


def _content(record: Distribution, look: Look, factor: Floats) -> _Content:
    def scaled(values: list[float] | list[float | None] | None) -> Floats:
        return factor * (np.nan if values is None else floats(values))

    spare = palette()
    filled = [
        (name, look.processes.get(name) or Process(literal(name), next(spare), "background"), scaled(values))
        for name, values in record.processes.items()
        if any(values)
    ]
    stacked = [item for item in filled if not item[1].has_unknown_yield]
    stacked.sort(key=lambda item: (item[1].role == "signal", sum(record.processes[item[0]])))
    layers = [
        _Series(name, heights, Entry(process.label, "area", {"facecolor": process.colour, "linewidth": 0}))
        for name, process, heights in stacked
    ]
    total, data = scaled(record.prediction), scaled(record.data)
    peak = float(np.nanmax(total if layers else data, initial=0))
    blinded = np.where(np.isnan(data) & (record.data is not None), 1, np.nan)
    # In a control region a magnified signal would only lie across the data.
    signals = [item for item in filled if item[1].role == "signal"]
    overlays = _overlays(signals, peak) if record.region == SIGNAL_REGION else []
    errors = scaled(record.prediction_error), data, scaled(record.data_low), scaled(record.data_high)
    return _Content(
        floats(record.edges), layers, overlays, total, *errors, blinded, len(signals) < len(filled)
    )


def _overlays(signals: list[tuple[str, Process, Floats]], peak: float) -> list[_Series]:
    overlays: list[_Series] = []
    for name, process, heights in signals:
        if (own_peak := heights.max()) <= 0:
            continue
        if process.has_unknown_yield:
            scale, label = (0.7 * peak / own_peak or 1), f"{process.label} (arbitrary scale)"
        elif own_peak < _VISIBLE_SHARE * peak:
            scale = _round_down(0.7 * peak / own_peak)
            label = f"{process.label} × {scale:.0f}"
        else:
            continue
        line = {
            "color": process.colour,
            "linewidth": 1.8,
            "linestyle": _DASHES[len(overlays) % 4],
            "zorder": 2,
        }
        overlays.append(_Series(f"{name}, scaled", heights * scale, Entry(label, "line", line)))
    return overlays


def _round_down(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return max((digit * power for digit in (2, 5) if digit * power <= value), default=power)


def _entries(content: _Content, look: Look) -> list[Entry]:
    data = look.processes.get("data")
    entries = [Entry(data.label if data else "Data", "point", _POINT)] if content.has_data else []
    entries += [series.entry for series in (*reversed(content.layers), *content.overlays)]
    if content.layers:
        entries.append(Entry("Uncertainty", "area", _BAND))
    if np.isfinite(content.blinded).any():
        entries.append(Entry("Blinded", "area", _BLINDED))
    return entries


def _notes(record: Distribution, content: _Content, *, log: bool) -> list[str]:
    notes = [{"signal": "Signal region", "preselection": "Preselection"}.get(record.region, "")]
    notes[0] = notes[0] or f"Region: {literal(record.region)}"
    if record.stage == "after":
        notes.append("After the cut")
    if record.blinding in ("all", "events"):
        notes.append("Data blinded" if record.blinding == "all" else "Blinded events left out")
    if record.absent_share > 0:
        share = 100 * record.absent_share
        notes.append(f"No value in {'under 0.1' if share < 0.1 else f'{round(share, 1):g}'} % of events")
    if content.shows_negative_bins(log=log):
        notes.append("Line: total, less negative yields")
    if content.has_ratio and (unmatched := int(np.sum((content.data > 0) & (content.total <= 0)))):
        notes.append(f"Prediction ≤ 0 in {unmatched} bin{'s' * (unmatched > 1)} (×)")
    if not (content.layers or content.overlays or (content.data > 0).any() or record.blinding != "none"):
        notes.append("No events")
    return notes


def _piles(content: _Content) -> tuple[Floats, Floats]:
    """The running sums of the positive and of the negative parts, from a first row of zeros."""
    heights = np.array([np.zeros(len(content.total)), *(layer.heights for layer in content.layers)])
    return np.maximum(heights, 0).cumsum(axis=0), np.minimum(heights, 0).cumsum(axis=0)


def _y_range(content: _Content, *, log: bool) -> tuple[float, float]:
    above, below = _piles(content)
    peaks = [overlay.heights.max() for overlay in content.overlays]
    heights = np.r_[content.total, content.data, above[-1], below[-1], peaks]
    return count_range(heights, np.r_[content.total + content.error, content.data_high], log=log)


def _draw_counts(panel: Panel, content: _Content) -> None:
    edges, (above, below) = content.edges, _piles(content)
    _shade_blinded(panel, content, _y_range(content, log=False)[1])
    for index, layer in enumerate(content.layers):
        panel.steps(edges, above[index + 1], above[index], layer.name, **layer.entry.properties)
        if (layer.heights < 0).any():
            panel.steps(
                edges, below[index], below[index + 1], f"{layer.name}, negative", **layer.entry.properties
            )
    if content.layers:
        panel.steps(edges, content.total, None, "prediction", **_TOTAL)
        panel.steps(
            edges, content.total + content.error, content.total - content.error, "uncertainty", **_BAND
        )
    for overlay in content.overlays:
        panel.steps(edges, overlay.heights, None, "halo", **_HALO)
        panel.steps(edges, overlay.heights, None, overlay.name, **overlay.entry.properties)
    if content.has_data:
        # Where nothing is seen and nothing is expected, an error bar is only clutter.
        shown = np.where((content.data > 0) | (content.total > 0), 1, np.nan)
        panel.bars(content.centres, content.data_low * shown, content.data_high, "data errors", color="black")
        panel.line(content.centres, content.data * shown, "data", **_POINT)


def _shade_blinded(panel: Panel, content: _Content, top: float) -> None:
    if np.isfinite(content.blinded).any():
        foot = content.blinded * panel.axes.get_ylim()[0]
        panel.steps(content.edges, content.blinded * top, foot, "blinded", **_BLINDED)


def _draw_ratio(panel: Panel, content: _Content) -> None:
    total = np.where(content.total > 0, content.total, np.nan)
    ratio, band, centres = content.data / total, content.error / total, content.centres
    reach = _ratio_reach(ratio[content.data_low > 0.7 * content.data])
    low, high = 1 - reach, 1 + reach
    panel.axes.set_ylim(low, high)
    panel.axes.set_ylabel("Data / pred.")
    _shade_blinded(panel, content, high)
    if np.isfinite(band).any():
        panel.steps(
            content.edges, np.minimum(1 + band, high), np.maximum(1 - band, low), "uncertainty", **_BAND
        )
    panel.line(content.edges[[0, -1]], [1, 1], "unity", **_TOTAL)
    panel.bars(centres, content.data_low / total, content.data_high / total, "data errors", color="black")
    panel.line(centres, np.where(abs(ratio - 1) <= reach, ratio, np.nan), "data", **_POINT)
    for name, marker, height, bins in (
        ("above", "^", high - 0.12 * reach, ratio > high),
        ("below", "v", low + 0.12 * reach, ratio < low),
        ("no prediction", "x", high - 0.15 * reach, (content.data > 0) & np.isnan(total)),
    ):
        if bins.any():
            hollow = {"marker": marker, "markerfacecolor": "white", "markeredgewidth": 1.0, "markersize": 5}
            panel.line(centres[bins], np.full(bins.sum(), height), name, **(_POINT | hollow))


def _ratio_reach(ratio: Floats) -> float:
    """The smallest of three half-ranges that holds nine in ten of the well-measured points."""
    distances = np.sort(abs(ratio[np.isfinite(ratio)] - 1))
    typical = distances[int(0.9 * len(distances))] if len(distances) else 1
    # No range ends on a tick, whose label would touch that of the panel above.
    return next((reach for reach in (0.24, 0.65) if typical < 0.85 * reach), 1.25)
