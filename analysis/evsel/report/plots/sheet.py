"""The page that all plots share: fixed margins, the experiment's label, panels and a legend."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon, StepPatch
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import ArrayLike

from evsel.arrays import Floats
from evsel.report.look import Look
from evsel.report.plots.legend import Entry, Legend
from evsel.report.plots.lettering import Caption, Face, Pen
from evsel.report.plots.rulers import Rulers
from evsel.report.plots.style import DPI, WIDTH, style_named

LEFT, RIGHT, BOTTOM, TOP = 72.0, 16.0, 48.0, 28.0
_PANEL_WIDTH = WIDTH - LEFT - RIGHT
_PANEL_HEIGHT = 270.0
_LEAST_DATA_SHARE = 2 / 3
_RATIO_HEIGHT = 78.0
_RATIO_GAP = 8.0
_CLEARANCE = 7.0


class Page:
    """An empty figure, measured in points from the left end of the `foot` that a legend may need."""

    def __init__(self, look: Look, width: float, height: float, foot: float = 0) -> None:
        self.look, self.style = look, style_named(look.style)
        self.foot = math.ceil(foot)
        self.width, self.height = math.ceil(width), math.ceil(height) + self.foot
        self.figure = Figure((self.width / 72, self.height / 72), DPI)
        FigureCanvasAgg(self.figure)
        self.points = self.origin(0, 0)

    def origin(self, x: float, y: float) -> Transform:
        """Coordinates in points from a point of the page."""
        shift = Affine2D().translate(x, y + self.foot).scale(1 / self.width, 1 / self.height)
        return shift + self.figure.transFigure

    def add_axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        """Add a panel."""
        bottom += self.foot
        box = (left / self.width, bottom / self.height, width / self.width, height / self.height)
        return self.figure.add_axes(box, autoscale_on=False)

    def add_legend(self, legend: Legend, left: float, top: float) -> None:
        """Add the legend of the panel that has this corner."""
        below = legend.footer.artists(self.origin((self.width - WIDTH) / 2, 0)) if legend.footer else ()
        for artist in (*legend.artists(self.origin(left, top)), *below):
            self.figure.add_artist(artist)

    def write(self, text: str, x: float, y: float, pen: Pen, *, align: float = 0, angle: float = 0) -> None:
        """Add a line of text."""
        self.figure.add_artist(Caption(text, (x, y), pen, self.points, align=align, angle=angle))

    def write_header(self, left: float, right: float, top: float) -> None:
        """Put the experiment, the luminosity and the energy above a panel."""
        look = self.look
        face: Face = "bold italic" if look.style == "ATLAS" else "bold"
        parts: list[tuple[str, float, Face]] = [
            (look.experiment, 18, face),
            (look.status, 14, "regular" if look.style == "ATLAS" else "italic"),
            (_conditions(look), 13, "regular"),
        ]
        widths = [Pen(self.style, size, face).width(text) + 5 * bool(text) for text, size, face in parts]
        scale = min(1, (right - left) / (sum(widths) + 5))
        places = [(left, 0), (left + widths[0] * scale, 0), (right, 1)]
        for (text, size, face), (x, align) in zip(parts, places, strict=True):
            if text:
                self.write(text, x, top + 6, Pen(self.style, size * scale, face), align=align)


class Panel:
    """Axes with their rulers, and cheap ways to draw on them that leave the limits alone."""

    def __init__(self, page: Page, bottom: float, height: float, x_range: tuple[float, float]) -> None:
        self.axes = page.add_axes(LEFT, bottom, _PANEL_WIDTH, height)
        self.axes.set_xlim(x_range)
        self.rulers = Rulers(self.axes, page.style)

    def steps(self, edges: Floats, high: Floats, low: Floats | None, name: str, **properties: Any) -> None:
        """Fill each bin from `low` to `high`, or draw the outline of `high` alone."""
        baseline: Any = None if low is None else self._visible(low)
        patch = StepPatch(self._visible(high), edges, baseline=baseline, fill=low is not None, **properties)
        self._add(patch, name)

    def line(self, x: ArrayLike, y: ArrayLike, name: str, **properties: Any) -> None:
        """Draw a line or markers. NaN leaves a gap."""
        self._add(Line2D(np.asarray(x), self._visible(y), **properties), name)

    def bars(self, x: Floats, low: Floats, high: Floats, name: str, **properties: Any) -> None:
        """Draw vertical bars, all as one line."""
        ends = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
        self.line(np.repeat(x, 3), ends, name, solid_capstyle="butt", **({"linewidth": 1.0} | properties))

    def band(self, x: Floats, low: Floats, high: Floats, name: str, **properties: Any) -> None:
        """Fill between two curves, where both are known."""
        known = np.isfinite(low + high)
        if known.any():
            outline = np.r_[x[known], x[known][::-1]], self._visible(np.r_[low[known], high[known][::-1]])
            self._add(Polygon(np.column_stack(outline), linewidth=0, **properties), name)

    def _visible(self, values: ArrayLike) -> Floats:
        """Move what a logarithmic axis cannot show to just below its foot."""
        array = np.asarray(values, dtype=float)
        return np.maximum(array, self.axes.get_ylim()[0] / 2) if self.axes.get_yscale() == "log" else array

    def _add(self, artist: Artist, name: str) -> None:
        artist.set_label(name)
        self.axes.add_artist(artist)


class Sheet:
    """A main panel under its legend, and perhaps a ratio panel. A tall legend makes the page taller."""

    def __init__(
        self,
        look: Look,
        x_title: str,
        x_range: tuple[float, float],
        *,
        entries: Sequence[Entry],
        notes: Sequence[str] = (),
        has_ratio: bool = False,
    ) -> None:
        legend = Legend.arrange(notes, entries, style_named(look.style), _PANEL_WIDTH)
        height = max(_PANEL_HEIGHT, math.ceil((legend.height + _CLEARANCE) / (1 - _LEAST_DATA_SHARE)))
        bottom = BOTTOM + has_ratio * (_RATIO_HEIGHT + _RATIO_GAP)
        page = Page(look, WIDTH, bottom + height + TOP, legend.foot)
        page.write_header(LEFT, WIDTH - RIGHT, bottom + height)
        page.add_legend(legend, LEFT, bottom + height)
        self.figure = page.figure
        self.main = Panel(page, bottom, height, x_range)
        self.ratio = Panel(page, BOTTOM, _RATIO_HEIGHT, x_range) if has_ratio else None
        self.main.rulers.shows_x_labels = not has_ratio
        (self.ratio or self.main).axes.set_xlabel(x_title)
        self._data_share = 1 - (legend.height + _CLEARANCE) / height

    def set_y(self, title: str, low: float, high: float, *, log: bool = False) -> None:
        """Scale the main panel so that `high` lies below the legend. Call this before drawing."""
        axes = self.main.axes
        axes.set_ylabel(title)
        if log:
            axes.set_ylim(low, low * (high / low) ** (1 / self._data_share))
            axes.set_yscale("log")
        else:
            axes.set_ylim(low, low + ((high - low) or 1) / self._data_share)

    def set_bins(self, edges: Floats) -> None:
        """Mark only whole numbers if each bin holds one."""
        for panel in filter(None, (self.main, self.ratio)):
            panel.rulers.has_whole_x = counts_integers(edges)


def counts_integers(edges: Floats) -> bool:
    """Whether each bin is centred on the next whole number."""
    return bool(np.all(edges % 1 == 0.5) and np.all(np.diff(edges) == 1))


def floats(values: Sequence[float | None]) -> Floats:
    """Turn a record's list into an array, with NaN for None."""
    return np.array(values, dtype=float)


def _conditions(look: Look) -> str:
    energy = f"{look.energy_tev:g} TeV" if look.energy_tev else ""
    if not (amount := look.luminosity_inv_fb):
        return energy
    amount, unit = (amount, "fb") if amount >= 0.1 else (amount * 1e3, "pb")
    luminosity = f"{float(f'{amount:.3g}'):g} {unit}$^{{-1}}$"
    return f"{luminosity} ({energy})" if energy else luminosity
