"""Text that is laid out once for all plots.

matplotlib's `Text` measures its string and parses its maths again for every figure and format,
which takes longer than drawing the data. Plots share most of their words, so these are kept.
"""

from __future__ import annotations

import functools
import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextToPath, text_to_path
from matplotlib.transforms import Affine2D, Bbox, Transform

from evsel.report.labels import spans
from evsel.report.plots.style import Style

Face = Literal["regular", "bold", "italic", "bold italic"]
CAP_HEIGHT = 0.72
_EXPONENT = re.compile(r"\^\{(-?\d+)\}")


@dataclass(frozen=True)
class _Run:
    """A stretch of text or maths in one size. Lengths are in units of the font size."""

    text: str | None
    outline: Path
    start: float
    scale: float = 1.0
    rise: float = 0.0


@dataclass(frozen=True)
class Pen:
    """A font and a size, in points."""

    style: Style
    size: float
    face: Face = "regular"
    colour: tuple[float, float, float] = (0, 0, 0)

    def width(self, label: str) -> float:
        """The length of a label, in points."""
        return _typeset(label, self.style, self.face)[1] * self.size

    def fitting(self, label: str, room: float) -> Pen:
        """This pen, made smaller if the label would be longer than `room`."""
        return Pen(self.style, self.size * min(1, room / (self.width(label) or 1)), self.face, self.colour)

    def write(
        self,
        artist: Artist,
        renderer: RendererBase,
        label: str,
        at: tuple[float, float],
        *,
        align: float = 0,
        angle: float = 0,
    ) -> None:
        """Draw a label with its baseline through a pixel; `align` runs from 0 (start) to 1 (end)."""
        runs, length = _typeset(label, self.style, self.face)
        em = float(np.asarray(renderer.points_to_pixels(self.size)))
        cos, sin = em * math.cos(math.radians(angle)), em * math.sin(math.radians(angle))
        # Words in a PDF stay text, which can be searched and copied.
        as_text = artist.figure is not None and artist.figure.canvas.get_default_filetype() == "pdf"
        context = renderer.new_gc()
        context.set_linewidth(0)
        context.set_snap(False)
        context.set_foreground((*self.colour, 1), isRGBA=True)
        for run in runs:
            along = run.start - align * length
            x, y = at[0] + along * cos - run.rise * sin, at[1] + along * sin + run.rise * cos
            if as_text and run.text:
                font = _font(self.style, self.face, self.size * run.scale)
                renderer.draw_text(context, x, y, run.text, font, angle)
            else:
                a, b = cos * run.scale, sin * run.scale
                renderer.draw_path(context, run.outline, Affine2D.from_values(a, b, -b, a, x, y), self.colour)
        context.restore()


class Caption(Artist):
    """One line of text. Change it through its attribute `text`."""

    zorder = 5

    def __init__(
        self,
        text: str,
        at: tuple[float, float],
        pen: Pen,
        transform: Transform,
        *,
        align: float = 0,
        angle: float = 0,
    ) -> None:
        super().__init__()
        self.text, self.at, self.pen, self.align, self.angle = text, at, pen, align, angle
        self.set_transform(transform)

    def draw(self, renderer: RendererBase) -> None:
        """Draw the text; matplotlib calls this."""
        if self.get_visible():
            x, y = self.get_transform().transform(self.at)
            self.pen.write(self, renderer, self.text, (x, y), align=self.align, angle=self.angle)

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        """The box around the text, in pixels."""
        width, size = self.pen.width(self.text), self.pen.size
        box = Bbox.from_bounds(-self.align * width, -0.25 * size, width, 1.1 * size)
        placing = Affine2D().scale(self.figure.dpi / 72 if self.figure else 1).rotate_deg(self.angle)
        placing.translate(*self.get_transform().transform(self.at))
        corners = placing.transform(box.corners())
        return Bbox([corners.min(axis=0), corners.max(axis=0)])


@functools.lru_cache(maxsize=256)
def _font(style: Style, face: Face, size: float) -> FontProperties:
    return FontProperties(
        family=list(style.families),
        style="italic" if "italic" in face else "normal",
        weight="bold" if "bold" in face else "normal",
        size=size,
    )


@functools.lru_cache(maxsize=4096)
def _typeset(label: str, style: Style, face: Face) -> tuple[list[_Run], float]:
    runs, length = [], 0.0
    for text, is_maths in spans(label):
        # Powers of ten are on most axes, and need no maths parser.
        if is_maths and (exponent := _EXPONENT.fullmatch(text)):
            digits = exponent[1].replace("-", "−")
            outline, advance = _words(digits, style, face)
            runs.append(_Run(digits, outline, length, scale=0.7, rise=0.42))
            advance *= 0.7
        else:
            outline, advance = (_maths if is_maths else _words)(text, style, face)
            runs.append(_Run(None if is_maths else text, outline, length))
        length += advance
    return runs, length


@functools.lru_cache(maxsize=4096)
def _words(text: str, style: Style, face: Face) -> tuple[Path, float]:
    font = _font(style, face, 1.0)
    # Bars on both sides turn the width of the ink into the advance, spaces included.
    barred, bars = (
        text_to_path.get_text_width_height_descent(s, font, False)[0] for s in (f"|{text}|", "||")
    )
    return _outline(text_to_path, text, font, is_maths=False), barred - bars


@functools.lru_cache(maxsize=1024)
def _maths(text: str, style: Style, face: Face) -> tuple[Path, float]:
    # The shared converter and fonts remember the maths of whichever style came first.
    converter = TextToPath()
    with style.applied(), _quiet_about_roots():
        font = _font.__wrapped__(style, face, 1.0)
        width = converter.get_text_width_height_descent(f"${text}$", font, True)[0]
        return _outline(converter, f"${text}$", font, is_maths=True), width


@contextmanager
def _quiet_about_roots() -> Iterator[None]:
    """With mplhep's fonts, matplotlib 3.11 logs a missing glyph for square roots that it draws well."""

    def is_of_use(record: logging.LogRecord) -> bool:
        return "__radical" not in record.getMessage()

    logger = logging.getLogger("matplotlib.mathtext")
    logger.addFilter(is_of_use)
    try:
        yield
    finally:
        logger.removeFilter(is_of_use)


def _outline(converter: TextToPath, text: str, font: FontProperties, *, is_maths: bool) -> Path:
    vertices, codes = converter.get_text_path(font, text, ismath=is_maths)
    return Path(np.reshape(vertices, (-1, 2)) / converter.FONT_SCALE, codes if len(codes) else None)
