"""Tables as CSV, Markdown and HTML."""

from __future__ import annotations

import csv
import html
import io
import re

from evsel.report.rounding import Rounded
from evsel.report.tables.maths import Markup
from evsel.report.tables.model import Field, Named, Shown, Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# An underscore between letters or digits is no emphasis, and names read better without the backslash.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|$~&#]|(?<![^\W_])_|_(?![^\W_])")


def to_csv(table: Table) -> str:
    """Write every column at full precision. What is blinded or unknown is empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_inert(key) for column in table.columns for key in column.keys)
    for row in table.rows:
        cells = zip(table.columns, row, strict=True)
        writer.writerow(_inert(field) for column, cell in cells for field in column.fields(cell))
    return text.getvalue()


def to_markdown(table: Table) -> str:
    """Write a GitHub-flavoured table, padded so that it also reads as plain text."""
    table = table.without_empty_columns()
    rows: list[list[Shown]] = [[column.title for column in table.columns]]
    rows += [row for group in table.groups() for row in group]
    columns = []
    for column, cells in zip(table.columns, zip(*rows, strict=True), strict=True):
        texts = [_markdown(cell) for cell in cells]
        width, is_text = max(3, *map(len, texts)), column.kind == "text"
        texts = [text.ljust(width) if is_text else text.rjust(width) for text in texts]
        columns.append([texts[0], "-" * (width - 1) + ("-" if is_text else ":"), *texts[1:]])
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    return "\n".join([_markdown(table.caption), "", *lines, ""])


def to_html(table: Table) -> str:
    """Write a `<table>` element."""
    table = table.without_empty_columns()
    classes = ["" if column.kind == "text" else ' class="number"' for column in table.columns]

    def line(tag: str, row: list[Shown]) -> str:
        cells = (f"<{tag}{kind}>{_html(cell)}</{tag}>" for kind, cell in zip(classes, row, strict=True))
        return f"<tr>{''.join(cells)}</tr>\n"

    head = line("th", [column.title for column in table.columns])
    bodies = (f"<tbody>{''.join(line('td', row) for row in group)}</tbody>" for group in table.groups())
    return f"<table><thead>{head}</thead>{''.join(bodies)}</table>"


def as_written(field: str) -> str:
    """The text of a CSV field, without the quote that guards it from a spreadsheet."""
    return field[1:] if field == _inert(field[1:]) else field


def _inert(field: Field) -> Field:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{field}" if isinstance(field, str) and field.startswith(_FORMULA_STARTS) else field


def _markdown(cell: Shown) -> str:
    if isinstance(cell, Named) and (spelt := Markup(_escape_markdown).spell(cell.label)):
        return " ".join(spelt.split())
    return _escape_markdown(" ".join(str(cell).split()))


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


def _html(cell: Shown) -> str:
    if isinstance(cell, Named) and (spelt := Markup(html.escape, has_styles=True).spell(cell.label)):
        return spelt
    if not isinstance(cell, Rounded):
        return html.escape(str(cell))
    errors = '<span class="errors"><span>+{up}</span> <span>−{down}</span></span>'
    return cell.spell(asymmetric=errors, power="×10<sup>{exponent}</sup>")
