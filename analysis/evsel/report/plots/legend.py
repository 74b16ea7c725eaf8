"""The legend and the notes, laid out before the data so that the axis can leave them room."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Transform

from evsel.report.plots.lettering import Caption, Pen
from evsel.report.plots.style import Style

_SIZE = 11.5
_NOTE_SIZE = 10.5
_LEADING = 1.35
_INSET = 14.0
_SWATCH = 18.0
_PAD = 5.0
_GAP = 12.0


@dataclass(frozen=True)
class Entry:
    """One line of a legend, with the matplotlib properties of the artist that it explains."""

    label: str
    kind: Literal["area", "line", "point"]
    properties: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Legend:
    """Notes on the left, and columns of entries on the right, beside or below them."""

    notes: Sequence[str]
    columns: Sequence[Sequence[Entry]]
    pen: Pen
    room: float
    """The width of the panel within its ticks."""

    @classmethod
    def arrange(cls, notes: Sequence[str], entries: Sequence[Entry], style: Style, width: float) -> Legend:
        """Choose the lowest arrangement that fits a panel of this width."""
        room = width - 2 * _INSET
        pen = Pen(style, _SIZE if len(entries) <= 10 else _NOTE_SIZE)
        pen = pen.fitting(max((e.label for e in entries), key=pen.width, default=""), room - _SWATCH - _PAD)
        options = []
        for n_columns in (1, 2, 3):
            rows = max(1, math.ceil(len(entries) / n_columns))
            options.append(
                cls(notes, [entries[i : i + rows] for i in range(0, len(entries), rows)], pen, room)
            )
        return min(options, key=lambda legend: (legend._starts()[0] < -0.01, legend._cost()))

    @property
    def height(self) -> float:
        """From the top of the panel to the foot of the last line."""
        rows = len(self.columns[0]) if self.columns else 0
        entries = self._drop() + rows * self.pen.size * _LEADING
        return _INSET + max(entries, len(self.notes) * _NOTE_SIZE * _LEADING)

    def artists(self, corner: Transform) -> Iterator[Artist]:
        """Make the artists; `corner` counts points from the top left corner of the panel."""
        for row, note in enumerate(self.notes):
            at = (_INSET, -_INSET - _NOTE_SIZE * (row * _LEADING + 0.7))
            yield Caption(note, at, self._note_pen(note), corner)
        size, drop = self.pen.size, self._drop()
        for start, column in zip(self._starts(), self.columns, strict=False):
            for row, entry in enumerate(column):
                x, y = _INSET + start, -_INSET - drop - size * (row * _LEADING + 0.7)
                yield _swatch(entry, x, y - 0.1 * size, 0.9 * size, corner)
                caption = Caption(entry.label, (x + _SWATCH + _PAD, y), self.pen, corner)
                caption.set_gid("legend")
                yield caption

    def _cost(self) -> float:
        """Its height; a further column must save more than one line to be worth the crowding."""
        return self.height + 1.1 * _SIZE * _LEADING * max(2, len(self.columns))

    def _note_pen(self, note: str) -> Pen:
        return Pen(self.pen.style, _NOTE_SIZE, colour=(0.2, 0.2, 0.2)).fitting(note, self.room)

    def _starts(self) -> list[float]:
        """The left edge of each column, and one more beyond the last."""
        starts = [self.room + _GAP]
        for column in reversed(self.columns):
            widest = max(self.pen.width(entry.label) for entry in column)
            starts.insert(0, starts[0] - _GAP - widest - _SWATCH - _PAD)
        return starts

    def _drop(self) -> float:
        """How far the entries start below the top, to clear the notes that would reach them."""
        free = self._starts()[0] - _GAP
        long = [row + 1 for row, note in enumerate(self.notes) if self._note_pen(note).width(note) > free]
        return max(long) * _NOTE_SIZE * _LEADING + _PAD if long else 0


def _swatch(entry: Entry, x: float, y: float, height: float, corner: Transform) -> Artist:
    properties: dict[str, Any] = entry.properties | {"transform": corner, "zorder": 5}
    if entry.kind == "area":
        return Rectangle((x, y), _SWATCH, height, **properties)
    if entry.kind == "line":
        return Line2D([x, x + _SWATCH], [y + height / 2] * 2, **properties)
    properties |= {"linestyle": "-", "linewidth": 1.0, "markevery": [1]}
    return Line2D([x + _SWATCH / 2] * 3, [y - 1, y + height / 2, y + height + 1], **properties)
