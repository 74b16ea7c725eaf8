"""The frame, ticks and labels of a panel, as one artist.

matplotlib builds five artists for each tick, which is most of the cost of an ordinary plot.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from evsel.arrays import Floats
from evsel.report.plots.lettering import CAP_HEIGHT, Pen
from evsel.report.plots.style import Style

TICK_SIZE = 13.0
TITLE_SIZE = 15.0
Y_TITLE_OFFSET = 54.0


@dataclass(frozen=True)
class Ticks:
    """The marks along one axis; each major one has a label."""

    major: list[float]
    minor: list[float]
    labels: list[str]


@functools.lru_cache(maxsize=256)
def linear_ticks(low: float, high: float, most: int, *, whole: bool = False) -> Ticks:
    """Divide a range into at most `most` round steps.

    >>> linear_ticks(-0.25, 0.5, 4).labels
    ['−0.2', '0.0', '0.2', '0.4']
    """
    rough = max((high - low) / most, 1 if whole else 0)
    power = math.floor(math.log10(rough))
    digit = next(digit for digit in (1, 2, 5, 10) if digit * 10.0**power >= rough * (1 - 1e-9))
    if digit == 10:
        digit, power = 1, power + 1
    step = digit * 10.0**power
    major = _multiples(step, low, high)
    minor = [] if whole else _multiples(step / (4 if digit == 2 else 5), low, high)
    return Ticks(major, minor, [_spell(value, power, max(-low, high)) for value in major])


@functools.lru_cache(maxsize=256)
def log_ticks(low: float, high: float, most: int) -> Ticks:
    """Mark the powers of ten, and the digits between them where there is room."""
    first, last = math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9)
    if last <= first:
        return linear_ticks(low, high, most)
    stride = math.ceil((last - first + 1) / (most + 3))
    powers = [power for power in range(first, last + 1) if power % stride == 0]
    digits = range(1, 10 if stride == 1 else 2)
    minor = [digit * 10.0**power for power in range(first - 1, last + 1) for digit in digits]
    return Ticks(
        [10.0**power for power in powers],
        [value for value in minor if low <= value <= high],
        [{0: "1", 1: "10"}.get(power, f"10$^{{{power}}}$") for power in powers],
    )


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [n * step for n in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]


def _spell(value: float, power: int, largest: float) -> str:
    """Write a multiple of 10^power in the way that suits an axis that reaches `largest`."""
    exponent = math.floor(math.log10(largest))
    if -4 < exponent < 6 or exponent - power > 3:
        return f"{value:.{max(0, -power)}f}".replace("-", "−")
    if value == 0:
        return "0"
    return f"{value / 10.0**exponent:g}×10".replace("-", "−") + f"$^{{{exponent}}}$"


class Rulers(Artist):
    """Stands in for the spines and axes of a panel, and follows its limits, y scale and labels."""

    zorder = 4

    def __init__(self, panel: Axes, style: Style) -> None:
        super().__init__()
        self.panel, self.style = panel, style
        self.shows_x_labels = True
        self.has_whole_x = False
        self.last_y_label = math.inf
        """Above this the panel only makes room for the legend."""
        panel.set_axis_off()
        panel.add_artist(self)
        self.set_in_layout(False)

    def x_ticks(self) -> Ticks:
        """As many ticks as have room for their labels."""
        low, high = sorted(self.panel.get_xlim())
        pen = Pen(self.style, TICK_SIZE)
        for most in (8, 5, 3):
            ticks = linear_ticks(low, high, most, whole=self.has_whole_x)
            if sum(pen.width(label) + TICK_SIZE for label in ticks.labels) < self._size()[0]:
                break
        return ticks

    def y_ticks(self) -> Ticks:
        """As many ticks as suit the panel's height."""
        low, high = sorted(self.panel.get_ylim())
        most = max(5, round(self._size()[1] / 32))
        return (log_ticks if self.panel.get_yscale() == "log" else linear_ticks)(low, high, most)

    def draw(self, renderer: RendererBase) -> None:
        """Draw the rulers; matplotlib calls this."""
        x, y = self.x_ticks(), self.y_ticks()
        point = float(np.asarray(renderer.points_to_pixels(1.0)))
        left, bottom, right, top = self.panel.bbox.extents
        xs, ys = self._pixels(x, 0), self._pixels(y, 1)
        x_marks = _marks(xs, len(x.major), bottom, top, self.style.x_tick * point)
        y_marks = _marks(ys, len(y.major), left, right, self.style.y_tick * point)[:, ::-1]
        marks = np.concatenate([x_marks, y_marks])
        frame = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        _stroke(renderer, Path(marks, np.tile([Path.MOVETO, Path.LINETO], len(marks) // 2)), 0.8)
        _stroke(renderer, Path(frame, closed=True), self.style.frame_width)

        pen = Pen(self.style, TICK_SIZE)
        for label, position in zip(x.labels if self.shows_x_labels else [], xs, strict=False):
            furthest = self.panel.figure.bbox.x1 - (pen.width(label) / 2 + 1) * point
            pen.write(self, renderer, label, (min(position, furthest), bottom - 16 * point), align=0.5)
        for label, value, position in zip(y.labels, y.major, ys, strict=False):
            if value <= self.last_y_label * (1 + 1e-9):
                at = (left - 5 * point, position - TICK_SIZE * CAP_HEIGHT / 2 * point)
                pen.fitting(label, Y_TITLE_OFFSET - 9).write(self, renderer, label, at, align=1)
        self._write_titles(renderer, point)

    def _write_titles(self, renderer: RendererBase, point: float) -> None:
        left, bottom, right, top = self.panel.bbox.extents
        width, height = self._size()
        pen = Pen(self.style, TITLE_SIZE)
        title = self.panel.get_xlabel()
        pen.fitting(title, width).write(self, renderer, title, (right, bottom - 37 * point), align=1)
        title, at = self.panel.get_ylabel(), (left - Y_TITLE_OFFSET * point, top)
        pen.fitting(title, height).write(self, renderer, title, at, align=1, angle=90)

    def _size(self) -> tuple[float, float]:
        box, scale = self.panel.bbox, 72 / self.panel.figure.dpi
        return box.width * scale, box.height * scale

    def _pixels(self, ticks: Ticks, dimension: int) -> Floats:
        points = np.ones((len(ticks.major) + len(ticks.minor), 2))
        points[:, dimension] = ticks.major + ticks.minor
        return self.panel.transData.transform(points)[:, dimension]


def _marks(positions: Floats, n_major: int, near: float, far: float, length: float) -> Floats:
    """The ends of the marks that point inwards from two opposite sides, as (along, across)."""
    lengths = np.where(np.arange(len(positions)) < n_major, length, length / 2)
    across = np.array([near, near, far, far]) + np.outer(lengths, [0, 1, 0, -1])
    return np.column_stack([np.repeat(positions, 4), across.ravel()])


def _stroke(renderer: RendererBase, path: Path, width: float) -> None:
    context = renderer.new_gc()
    context.set_linewidth(width)
    context.set_joinstyle("miter")
    context.set_snap(True)
    context.set_foreground((0, 0, 0, 1), isRGBA=True)
    renderer.draw_path(context, path, IdentityTransform())
    context.restore()
