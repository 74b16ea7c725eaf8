"""The legend and the notes, laid out before the data so that the axis can leave them room."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Transform

from evsel.report.labels import words
from evsel.report.plots.lettering import Caption, Pen
from evsel.report.plots.style import WIDTH, Style

_SIZE = 11.5
_NOTE_SIZE = 10.5
_LEADING = 1.35
_INSET = 14.0
_SWATCH = 18.0
_PAD = 5.0
_GAP = 12.0
_FOOTER_SIZE = 10.0
_MOST_HEIGHT = 108.0
"""Of a legend in a panel: six lines."""

_Item = TypeVar("_Item")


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
    footer: Footer | None = None
    """Holds the entries instead, if they would take too much of the panel."""

    @classmethod
    def arrange(cls, notes: Sequence[str], entries: Sequence[Entry], style: Style, width: float) -> Legend:
        """Choose the lowest arrangement that fits a panel of this width."""
        pen, room = Pen(style, _SIZE if len(entries) <= 10 else _NOTE_SIZE), width - 2 * _INSET
        options = [cls(notes, _columns(entries, n_columns), pen, room) for n_columns in (1, 2, 3)]
        fitting = [each for each in options if each._starts()[0] >= 0 and each.height <= _MOST_HEIGHT]
        if fitting or not entries:
            return min(fitting or options, key=cls._cost)
        return cls(notes, [], pen, room, Footer.arrange(entries, style))

    @property
    def height(self) -> float:
        """From the top of the panel to the foot of the last line in it."""
        rows = len(self.columns[0]) if self.columns else 0
        entries = self._drop() + rows * self.pen.size * _LEADING
        return _INSET + max(entries, len(self.notes) * _NOTE_SIZE * _LEADING)

    @property
    def foot(self) -> float:
        """The room that it needs under the plot."""
        return self.footer.height if self.footer else 0

    def artists(self, corner: Transform) -> Iterator[Artist]:
        """Make what lies in the panel; `corner` counts points from its top left corner."""
        for row, note in enumerate(self.notes):
            at = (_INSET, -_INSET - _NOTE_SIZE * (row * _LEADING + 0.7))
            yield Caption(note, at, self._note_pen(note), corner)
        size, drop = self.pen.size, self._drop()
        for start, column in zip(self._starts(), self.columns, strict=False):
            for row, entry in enumerate(column):
                x, y = _INSET + start, -_INSET - drop - size * (row * _LEADING + 0.7)
                yield _swatch(entry, x, y, size, corner)
                yield _caption(entry.label, x, y, self.pen, corner)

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


@dataclass(frozen=True)
class Footer:
    """Entries in columns under the plot, each with the lines that its label is broken into."""

    columns: Sequence[Sequence[tuple[Entry, list[str]]]]
    pen: Pen

    @classmethod
    def arrange(cls, entries: Sequence[Entry], style: Style) -> Footer:
        """Choose the lowest arrangement that breaks few labels."""
        pen, options = Pen(style, _FOOTER_SIZE), []
        for n_columns in (1, 2, 3):
            room = _label_room(n_columns)
            broken = [(entry, _lines(entry.label, pen, room)) for entry in entries]
            if n_columns == 1 or all(pen.width(line) <= room for _, lines in broken for line in lines):
                options.append(cls(_columns(broken, n_columns), pen))
        return min(options, key=cls._cost)

    @property
    def height(self) -> float:
        """With the margins above and below."""
        return 2 * _PAD + max(map(_n_lines, self.columns)) * self.pen.size * _LEADING

    def artists(self, corner: Transform) -> Iterator[Artist]:
        """Make the artists; `corner` counts points from the left end of its upper edge."""
        size, room = self.pen.size, _label_room(len(self.columns))
        for index, column in enumerate(self.columns):
            x, y = _INSET + index * (_SWATCH + _PAD + room + _GAP), -_PAD - size
            for entry, lines in column:
                yield _swatch(entry, x, y, size, corner)
                for line in lines:
                    yield _caption(line, x, y, self.pen.fitting(line, room), corner)
                    y -= size * _LEADING

    def _cost(self) -> float:
        """Its height, and half a line for each break."""
        n_breaks = sum(_n_lines(column) - len(column) for column in self.columns)
        return self.height + 0.5 * n_breaks * self.pen.size * _LEADING


def _columns(items: Sequence[_Item], n_columns: int) -> list[Sequence[_Item]]:
    rows = max(1, math.ceil(len(items) / n_columns))
    return [items[i : i + rows] for i in range(0, len(items), rows)]


def _label_room(n_columns: int) -> float:
    return (WIDTH - 2 * _INSET + _GAP) / n_columns - _GAP - _SWATCH - _PAD


def _lines(label: str, pen: Pen, room: float) -> list[str]:
    if pen.width(label) <= room:
        return [label]
    first, *rest = words(label)
    lines = [first]
    for word in rest:
        if pen.width(longer := f"{lines[-1]} {word}") <= room:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines


def _n_lines(column: Sequence[tuple[Entry, list[str]]]) -> int:
    return sum(len(lines) for _, lines in column)


def _caption(label: str, x: float, y: float, pen: Pen, corner: Transform) -> Artist:
    caption = Caption(label, (x + _SWATCH + _PAD, y), pen, corner)
    caption.set_gid("legend")
    return caption


def _swatch(entry: Entry, x: float, baseline: float, size: float, corner: Transform) -> Artist:
    y, height = baseline - 0.1 * size, 0.9 * size
    properties: dict[str, Any] = entry.properties | {"transform": corner, "zorder": 5}
    if entry.kind == "area":
        return Rectangle((x, y), _SWATCH, height, **properties)
    if entry.kind == "line":
        return Line2D([x, x + _SWATCH], [y + height / 2] * 2, **properties)
    properties |= {"linestyle": "-", "linewidth": 1.0, "markevery": [1]}
    return Line2D([x + _SWATCH / 2] * 3, [y - 1, y + height / 2, y + height + 1], **properties)
