"""CSV files as programs and people write them. What could be read in two ways is refused."""

from __future__ import annotations

import functools
import re
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evsel.events.formats.source import FileError

_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|nan))$"
_LIKE_A_NUMBER = r"^[-+−(]?\d[\d.,' ]*([eE][-+]?\d+)?[-)%]?$"
_LABEL = r"^\d+[A-Za-z]\w*$"
"""Such as 2016APV among 2017 and 2018."""
_FORM = "save it as UTF-8 with one line of names, commas between values, and points for decimals"


def read_csv(path: Path) -> Any:
    """The file as an Arrow table, without unnamed columns or spaces around text."""
    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(invalid_row_handler=lambda row: "error" if row.text.strip() else "skip"),
        )
        names = [name.strip() for name in table.column_names]
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise FileError(_explain(str(error))) from error
    if len(names) == 1 and set(names[0]) & set(";\t|"):
        raise FileError(f"is not separated by commas; {_FORM}")
    # One unnamed column is the index that pandas writes; empty ones come from commas at the end of lines.
    unnamed = [column for name, column in zip(names, table.columns, strict=True) if not name]
    if sum(column.null_count < len(column) for column in unnamed) > 1:
        raise FileError("its first line does not name each column; remove any title above the names")
    if all(re.match(_NUMBER, name) and "." in name for name in names):
        raise FileError("its first line holds numbers; add a line that names the columns")
    columns = [_tidied(column) for name, column in zip(names, table.columns, strict=True) if name]
    if not columns:
        raise FileError(f"names no columns; {_FORM}")
    row = pc.index(functools.reduce(pc.and_, map(pc.is_null, columns)), True).as_py()
    if row >= 0 and len(columns) > 1:
        raise FileError(
            f"row {row + 1} below the names has no value at all; remove it or, if it is an event, "
            "add a column that numbers the events"
        )
    return pa.table(columns, [name for name in names if name])


def _explain(reason: str) -> str:
    if "\0" in reason:
        return f"is not UTF-8 text; {_FORM}"
    if not (match := re.search(r"(?s)Row #(\d+): Expected (\d+) columns, got (\d+): ?(.*)", reason)):
        return f"cannot be read as CSV ({' '.join(reason.split())[:100]}); {_FORM}"
    row, expected, found, text = match.groups()
    if expected == "1" and ";" in text:
        return f"is not separated by commas; {_FORM}"
    return (
        f"row {row} has {found} values, but the first has {expected} ({text[:60]!r}); "
        "mend the row, or remove any lines above the names"
    )


def _tidied(column: Any) -> Any:
    if not pa.types.is_string(column.type):
        return column
    column = pc.utf8_trim_whitespace(column)
    column = pc.if_else(pc.equal(column, ""), None, column)
    for kind in (pa.int64(), pa.float64(), pa.bool_()):
        try:
            return column.cast(kind)
        except pa.ArrowInvalid:
            continue
    return column


def misspelt_number(column: Any) -> str | None:
    """For a column of text that is mostly numbers, what is wrong with its first other cell."""
    if not pa.types.is_string(column.type):
        return None
    if pc.mean(pc.match_substring_regex(column, _LIKE_A_NUMBER)).as_py() <= 0.5:
        return None
    row = pc.index(pc.match_substring_regex(column, f"{_NUMBER}|{_LABEL}"), False).as_py()
    if row < 0:
        return None
    return (
        f"has {column[row].as_py()!r:.40} in row {row + 1} below the names; write numbers as -1234.5, "
        "and leave a cell without a value empty"
    )
